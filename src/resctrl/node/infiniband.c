/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state and counters of InfiniBand and RoCE ports, from sysfs. */

#include "src/resctrl/node/infiniband.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "src/resctrl/base/file.h"

#define CLASS_DIR "%s/sys/class/infiniband"

/* The standard data counters count 4-byte words, on a link of any width. */
#define WORD_BYTES 4

typedef struct {
	const char *name;
	int part;
	int bits; /* it saturates at this width, unless it is extended */
	const char *standard; /* its file in counters/ */
	const char *drivers[2]; /* possible files in hw_counters/; in bytes */
} counter_t;

/* clang-format off */
static const counter_t counters[SRES_IB_COUNTERS] = {
	[SRES_IB_RX_BYTES] = { "rx_bytes", SRES_IB_BYTES, 32,
		"port_rcv_data", { "rx_bytes", "rcvd_bytes" } },
	[SRES_IB_TX_BYTES] = { "tx_bytes", SRES_IB_BYTES, 32,
		"port_xmit_data", { "tx_bytes", "sent_bytes" } },
	[SRES_IB_RX_PACKETS] = { "rx_packets", SRES_IB_PACKETS, 32,
		"port_rcv_packets", { "rx_pkts", "rcvd_pkts" } },
	[SRES_IB_TX_PACKETS] = { "tx_packets", SRES_IB_PACKETS, 32,
		"port_xmit_packets", { "tx_pkts", "sent_pkts" } },
	[SRES_IB_RX_UNICAST] = { "rx_unicast_packets", SRES_IB_PACKETS, 64,
		"unicast_rcv_packets", { NULL } },
	[SRES_IB_TX_UNICAST] = { "tx_unicast_packets", SRES_IB_PACKETS, 64,
		"unicast_xmit_packets", { NULL } },
	[SRES_IB_RX_MULTICAST] = { "rx_multicast_packets", SRES_IB_PACKETS, 64,
		"multicast_rcv_packets", { NULL } },
	[SRES_IB_TX_MULTICAST] = { "tx_multicast_packets", SRES_IB_PACKETS, 64,
		"multicast_xmit_packets", { NULL } },
	[SRES_IB_TX_WAIT] = { "tx_wait_ticks", SRES_IB_PACKETS, 32,
		"port_xmit_wait", { NULL } },
	[SRES_IB_RX_ERRORS] = { "rx_errors", SRES_IB_ERRORS, 16,
		"port_rcv_errors", { NULL } },
	[SRES_IB_RX_REMOTE_PHYSICAL] = { "rx_remote_physical_errors",
		SRES_IB_ERRORS, 16, "port_rcv_remote_physical_errors",
		{ NULL } },
	[SRES_IB_RX_SWITCH_RELAY] = { "rx_switch_relay_errors", SRES_IB_ERRORS,
		16, "port_rcv_switch_relay_errors", { NULL } },
	[SRES_IB_RX_CONSTRAINT] = { "rx_constraint_errors", SRES_IB_ERRORS, 8,
		"port_rcv_constraint_errors", { NULL } },
	[SRES_IB_TX_CONSTRAINT] = { "tx_constraint_errors", SRES_IB_ERRORS, 8,
		"port_xmit_constraint_errors", { NULL } },
	[SRES_IB_RX_DISCARDS] = { "rx_discards", SRES_IB_ERRORS, 64,
		"port_rcv_discards", { "rx_drops" } },
	[SRES_IB_TX_DISCARDS] = { "tx_discards", SRES_IB_ERRORS, 16,
		"port_xmit_discards", { NULL } },
	[SRES_IB_VL15_DROPPED] = { "vl15_dropped", SRES_IB_ERRORS, 16,
		"VL15_dropped", { NULL } },
	[SRES_IB_SYMBOL_ERRORS] = { "symbol_errors", SRES_IB_ERRORS, 16,
		"symbol_error", { NULL } },
	[SRES_IB_LINK_INTEGRITY] = { "link_integrity_errors", SRES_IB_ERRORS, 4,
		"local_link_integrity_errors", { NULL } },
	[SRES_IB_BUFFER_OVERRUNS] = { "buffer_overruns", SRES_IB_ERRORS, 4,
		"excessive_buffer_overrun_errors", { NULL } },
	[SRES_IB_LINK_RECOVERED] = { "link_recovered", SRES_IB_ERRORS, 8,
		"link_error_recovery", { NULL } },
	[SRES_IB_LINK_DOWNED] = { "link_downed", SRES_IB_ERRORS, 8,
		"link_downed", { "link_downed" } },
};
/* clang-format on */

static const char *const attributes[SRES_IB_ATTRIBUTES] = {
	[SRES_IB_STATE] = "state",
	[SRES_IB_PHYSICAL_STATE] = "phys_state",
	[SRES_IB_RATE] = "rate",
	[SRES_IB_CAPABILITIES] = "cap_mask",
	[SRES_IB_LID] = "lid",
	[SRES_IB_LID_MASK_COUNT] = "lid_mask_count",
	[SRES_IB_SM_LID] = "sm_lid",
	[SRES_IB_SM_SL] = "sm_sl",
};

extern const char *sres_ib_counter_name(sres_ib_counter_t counter)
{
	return counters[counter].name;
}

extern int sres_ib_counter_part(sres_ib_counter_t counter)
{
	return counters[counter].part;
}

extern bool sres_ib_present(const char *root)
{
	return sres_file_exists(CLASS_DIR, root);
}

static bool _matches_any(const sres_names_t *patterns, const char *device,
			 const char *port)
{
	sres_vec_for_each (pattern, patterns)
		if (!fnmatch(*pattern, port, 0) ||
		    !fnmatch(*pattern, device, 0))
			return true;
	return false;
}

static bool _try_counters(sres_ib_port_t *port, const char *name)
{
	if (sres_file_exists("%s/%s", port->directory, name))
		port->counters = sres_format("%s/%s", port->directory, name);
	return port->counters;
}

static void _find_counters(sres_ib_port_t *port, bool only_port)
{
	port->standard = _try_counters(port, "counters");

	/* If the port is the device's only one, use the device's counters. */
	if (!port->standard && !_try_counters(port, "hw_counters") && only_port)
		_try_counters(port, "../../hw_counters");
}

static void _add_ports(const char *root, const char *device,
		       const sres_names_t *include, const sres_names_t *exclude,
		       sres_ib_ports_t *ports)
{
	sres_names_t numbers = { 0 };

	sres_dir_list(&numbers, SRES_DIR_SUBDIRS, NULL, CLASS_DIR "/%s/ports",
		      root, device);
	sres_vec_for_each (number, &numbers) {
		char *name = sres_format("%s:%s", device, *number);
		sres_ib_port_t *port;

		if ((include->count && !_matches_any(include, device, name)) ||
		    _matches_any(exclude, device, name)) {
			free(name);
			continue;
		}
		port = sres_vec_push(ports);
		port->name = name;
		port->directory = sres_format(CLASS_DIR "/%s/ports/%s", root,
					      device, *number);
		_find_counters(port, numbers.count == 1);
	}
	sres_names_free(&numbers);
}

extern void sres_ib_list(const char *root, const sres_names_t *include,
			 const sres_names_t *exclude, sres_ib_ports_t *ports)
{
	sres_names_t devices = { 0 };

	sres_dir_list(&devices, SRES_DIR_SUBDIRS, NULL, CLASS_DIR, root);
	sres_vec_for_each (device, &devices)
		_add_ports(root, *device, include, exclude, ports);
	sres_names_free(&devices);
}

extern void sres_ib_ports_free(sres_ib_ports_t *ports)
{
	sres_vec_for_each (port, ports) {
		free(port->name);
		free(port->directory);
		free(port->counters);
	}
	sres_vec_free(ports);
}

/* A failed query is an error from read(2), or the text "N/A (no PMA)". */
static uint64_t _read_number(const char *directory, const char *name,
			     uint64_t scale)
{
	uint64_t value;

	if (!name ||
	    sres_file_read_u64(&value, 10, NULL, "%s/%s", directory, name) ||
	    (value > INT64_MAX / scale))
		return SRES_UNKNOWN;
	return value * scale;
}

static uint64_t _read_standard(const sres_ib_port_t *port,
			       const counter_t *counter, bool *saturated)
{
	uint64_t scale = (counter->part == SRES_IB_BYTES) ? WORD_BYTES : 1;
	uint64_t value = _read_number(port->counters, counter->standard, scale);

	*saturated = (counter->bits < 64) &&
		     (value == ((UINT64_C(1) << counter->bits) - 1) * scale);
	return *saturated ? SRES_UNKNOWN : value;
}

static uint64_t _read_driver(const sres_ib_port_t *port,
			     const counter_t *counter)
{
	uint64_t value = _read_number(port->counters, counter->drivers[0], 1);

	if (value == SRES_UNKNOWN)
		value = _read_number(port->counters, counter->drivers[1], 1);
	return value;
}

/* Parses "4: ACTIVE", "0x1a", "3", or a rate like "2.5 Gb/sec (1X SDR)". */
static uint64_t _read_attribute(const sres_ib_port_t *port, int attribute)
{
	char *text = sres_file_read(NULL, "%s/%s", port->directory,
				    attributes[attribute]);
	uint64_t value, tenths = 0;
	char *end;

	if (!text)
		return SRES_UNKNOWN;
	end = text + strcspn(text, ":. ");
	if ((*end == '.') && isdigit((unsigned char) end[1]))
		tenths = end[1] - '0';
	*end = '\0';
	if (!sres_parse_u64(text, sres_starts_with(text, "0x") ? 16 : 10,
			    &value) ||
	    (value > UINT32_MAX))
		value = SRES_UNKNOWN;
	else if (attribute == SRES_IB_RATE)
		value = (value * 1000) + (tenths * 100);
	free(text);
	return value;
}

extern void sres_ib_read(const sres_ib_port_t *port, int parts,
			 sres_ib_reading_t *reading)
{
	for (int i = 0; i < SRES_IB_COUNTERS; i++) {
		reading->saturated[i] = false;
		if (!port->counters || !(parts & counters[i].part))
			reading->counters[i] = SRES_UNKNOWN;
		else if (port->standard)
			reading->counters[i] = _read_standard(
				port, &counters[i], &reading->saturated[i]);
		else
			reading->counters[i] = _read_driver(port, &counters[i]);
	}
	for (int i = 0; i < SRES_IB_ATTRIBUTES; i++)
		reading->attributes[i] = (parts & SRES_IB_LINK) ?
						 _read_attribute(port, i) :
						 SRES_UNKNOWN;
}
