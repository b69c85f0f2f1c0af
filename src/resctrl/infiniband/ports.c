/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state and counters of InfiniBand, RoCE and Slingshot ports. */

#include "src/resctrl/infiniband/infiniband.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "src/resctrl/util/file.h"

/* The counters that drivers keep under names of their own. */

#define MOST_NAMES 10

/*
 * The files in hw_counters/ of bnxt_re, cxgb4, efa, erdma, hfi1, hns, ionic,
 * irdma, mana, mlx5 and rxe, and in Slingshot's telemetry/. A counter is the
 * sum of those that a port has: no driver has two names for the same thing.
 */
static const struct {
	sres_ib_counter_t counter;
	int scale;
	const char *names[MOST_NAMES];
} files[] = {
	{ SRES_IB_RX_BYTES,
	  1,
	  { "rx_bytes", "rcvd_bytes", "rx_bytes_cnt", "ip4InOctets",
	    "ip6InOctets", "rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes",
	    "hni_sts_rx_ok_octets" } },
	{ SRES_IB_TX_BYTES,
	  1,
	  { "tx_bytes", "sent_bytes", "tx_bytes_cnt", "ip4OutOctets",
	    "ip6OutOctets", "tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes",
	    "hni_sts_tx_ok_octets" } },
	{ SRES_IB_RX_BYTES, 4, { "RxWords" } },
	{ SRES_IB_TX_BYTES, 4, { "TxWords" } },
	{ SRES_IB_RX_PACKETS,
	  1,
	  { "rx_pkts", "rx_pkt", "rx_packets", "rcvd_pkts", "rx_packets_cnt",
	    "ip4InPkts", "ip6InPkts", "rx_rdma_ucast_pkts",
	    "rx_rdma_mcast_pkts" } },
	{ SRES_IB_TX_PACKETS,
	  1,
	  { "tx_pkts", "tx_pkt", "tx_packets", "sent_pkts", "tx_packets_cnt",
	    "ip4OutPkts", "ip6OutPkts", "tx_rdma_ucast_pkts",
	    "tx_rdma_mcast_pkts" } },
	{ SRES_IB_RX_DISCARDS, 1, { "rx_drops" } },
	{ SRES_IB_LINK_DOWNED, 1, { "link_downed" } },
	{ SRES_IB_RETRANSMISSIONS,
	  1,
	  { "roce_adp_retrans", "retrans_pkts", "RetransSegs", "ip4RetransSegs",
	    "ip6RetransSegs", "tx_rdma_retx_pkts" } },
	{ SRES_IB_OUT_OF_SEQUENCE,
	  1,
	  { "out_of_sequence", "out_of_seq_request", "responder_oos",
	    "resp_rx_outouf_seq" } },
	{ SRES_IB_SEQUENCE_ERRORS,
	  1,
	  { "packet_seq_err", "rcvd_seq_err", "requester_oos_nak",
	    "req_rx_pkt_seq_err" } },
	{ SRES_IB_ACK_TIMEOUTS,
	  1,
	  { "local_ack_timeout_err", "retrans_timeout_events",
	    "requester_timeout", "tx_rdma_ack_timeout" } },
	{ SRES_IB_OUT_OF_BUFFER, 1, { "out_of_buffer" } },
};

static bool _has_source(const sres_ib_port_t *port, size_t among,
			sres_ib_counter_t counter)
{
	for (size_t i = 0; i < among; i++)
		if (port->sources.at[i].counter == counter)
			return true;
	return false;
}

/* Adds a directory's files, for the counters that the port has none for yet. */
static void _ib_add_sources(sres_ib_port_t *port, const char *directory)
{
	size_t before = port->sources.count;
	sres_names_t present = { 0 };

	sres_dir_list(&present, SRES_DIR_ALL, NULL, "%s", directory);
	for (size_t i = 0; i < SRES_COUNT(files); i++) {
		if (_has_source(port, before, files[i].counter))
			continue;
		for (const char *const *name = files[i].names; *name; name++)
			if (sres_names_has(&present, *name))
				*sres_vec_push(
					&port->sources) = (sres_ib_source_t) {
					files[i].counter, files[i].scale,
					sres_format("%s/%s", directory, *name)
				};
	}
	sres_names_free(&present);
}

#define CLASS_DIR "/sys/class/infiniband"
#define SLINGSHOT_DIR "/sys/class/cxi"

/* The standard data counters count 4-byte words, on a link of any width. */
#define WORD_BYTES 4
#define OMNI_PATH_FLIT_BYTES 8

/* The planes of a multi-plane adapter, which repeat its own traffic. */
#define PLANES_PREFIX "smi"

typedef struct {
	const char *name;
	int part;
	int bits; /* it saturates at this width, unless it is extended */
	const char *standard; /* its file in counters/, or NULL */
} counter_t;

/* clang-format off */
static const counter_t counters[SRES_IB_COUNTERS] = {
	[SRES_IB_RX_BYTES] = { "rx_bytes", SRES_IB_BYTES, 32,
		"port_rcv_data" },
	[SRES_IB_TX_BYTES] = { "tx_bytes", SRES_IB_BYTES, 32,
		"port_xmit_data" },
	[SRES_IB_RX_PACKETS] = { "rx_packets", SRES_IB_PACKETS, 32,
		"port_rcv_packets" },
	[SRES_IB_TX_PACKETS] = { "tx_packets", SRES_IB_PACKETS, 32,
		"port_xmit_packets" },
	[SRES_IB_RX_UNICAST] = { "rx_unicast_packets", SRES_IB_PACKETS, 64,
		"unicast_rcv_packets" },
	[SRES_IB_TX_UNICAST] = { "tx_unicast_packets", SRES_IB_PACKETS, 64,
		"unicast_xmit_packets" },
	[SRES_IB_RX_MULTICAST] = { "rx_multicast_packets", SRES_IB_PACKETS, 64,
		"multicast_rcv_packets" },
	[SRES_IB_TX_MULTICAST] = { "tx_multicast_packets", SRES_IB_PACKETS, 64,
		"multicast_xmit_packets" },
	[SRES_IB_TX_WAIT] = { "tx_wait_ticks", SRES_IB_PACKETS, 32,
		"port_xmit_wait" },
	[SRES_IB_RX_ERRORS] = { "rx_errors", SRES_IB_ERRORS, 16,
		"port_rcv_errors" },
	[SRES_IB_RX_REMOTE_PHYSICAL] = { "rx_remote_physical_errors",
		SRES_IB_ERRORS, 16, "port_rcv_remote_physical_errors" },
	[SRES_IB_RX_SWITCH_RELAY] = { "rx_switch_relay_errors", SRES_IB_ERRORS,
		16, "port_rcv_switch_relay_errors" },
	[SRES_IB_RX_CONSTRAINT] = { "rx_constraint_errors", SRES_IB_ERRORS, 8,
		"port_rcv_constraint_errors" },
	[SRES_IB_TX_CONSTRAINT] = { "tx_constraint_errors", SRES_IB_ERRORS, 8,
		"port_xmit_constraint_errors" },
	[SRES_IB_RX_DISCARDS] = { "rx_discards", SRES_IB_ERRORS, 64,
		"port_rcv_discards" },
	[SRES_IB_TX_DISCARDS] = { "tx_discards", SRES_IB_ERRORS, 16,
		"port_xmit_discards" },
	[SRES_IB_VL15_DROPPED] = { "vl15_dropped", SRES_IB_ERRORS, 16,
		"VL15_dropped" },
	[SRES_IB_SYMBOL_ERRORS] = { "symbol_errors", SRES_IB_ERRORS, 16,
		"symbol_error" },
	[SRES_IB_LINK_INTEGRITY] = { "link_integrity_errors", SRES_IB_ERRORS, 4,
		"local_link_integrity_errors" },
	[SRES_IB_BUFFER_OVERRUNS] = { "buffer_overruns", SRES_IB_ERRORS, 4,
		"excessive_buffer_overrun_errors" },
	[SRES_IB_LINK_RECOVERED] = { "link_recovered", SRES_IB_ERRORS, 8,
		"link_error_recovery" },
	[SRES_IB_LINK_DOWNED] = { "link_downed", SRES_IB_ERRORS, 8,
		"link_downed" },
	[SRES_IB_RETRANSMISSIONS] = { "retransmissions", SRES_IB_ERRORS, 64,
		NULL },
	[SRES_IB_OUT_OF_SEQUENCE] = { "out_of_sequence", SRES_IB_ERRORS, 64,
		NULL },
	[SRES_IB_SEQUENCE_ERRORS] = { "sequence_errors", SRES_IB_ERRORS, 64,
		NULL },
	[SRES_IB_ACK_TIMEOUTS] = { "ack_timeouts", SRES_IB_ERRORS, 64, NULL },
	[SRES_IB_OUT_OF_BUFFER] = { "out_of_buffer", SRES_IB_ERRORS, 64, NULL },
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

extern bool sres_ib_present(void)
{
	return sres_file_exists(CLASS_DIR) || sres_file_exists(SLINGSHOT_DIR);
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

typedef struct {
	const sres_names_t *include;
	const sres_names_t *exclude;
	sres_ib_ports_t *ports;
} listing_t;

/* Returns NULL if the patterns leave the port out. */
static sres_ib_port_t *_add_port(const listing_t *listing, const char *device,
				 const char *number)
{
	char *name = sres_format("%s:%s", device, number);
	sres_ib_port_t *port;

	if ((listing->include->count &&
	     !_matches_any(listing->include, device, name)) ||
	    _matches_any(listing->exclude, device, name)) {
		free(name);
		return NULL;
	}
	port = sres_vec_push(listing->ports);
	port->name = name;
	return port;
}

static void _add_sources(sres_ib_port_t *port, const char *name)
{
	char *directory = sres_format("%s/%s", port->directory, name);

	_ib_add_sources(port, directory);
	free(directory);
}

static void _add_rdma_ports(const listing_t *listing, const char *device)
{
	sres_names_t numbers = { 0 };

	sres_dir_list(&numbers, SRES_DIR_SUBDIRS, NULL, CLASS_DIR "/%s/ports",
		      device);
	sres_vec_for_each (number, &numbers) {
		sres_ib_port_t *port = _add_port(listing, device, *number);

		if (!port)
			continue;
		port->directory =
			sres_format(CLASS_DIR "/%s/ports/%s", device, *number);
		port->has_standard =
			sres_file_exists("%s/counters", port->directory);
		port->word_bytes = sres_starts_with(device, "hfi1") ?
					   OMNI_PATH_FLIT_BYTES :
					   WORD_BYTES;
		_add_sources(port, "hw_counters");
		/* The counters of a device with one port are that port's. */
		if (numbers.count == 1)
			_add_sources(port, "../../hw_counters");
	}
	sres_names_free(&numbers);
}

static void _add_slingshot_port(const listing_t *listing, const char *device)
{
	sres_ib_port_t *port = _add_port(listing, device, "1");

	if (!port)
		return;
	port->directory = sres_format(SLINGSHOT_DIR "/%s", device);
	_add_sources(port, "device/telemetry");
}

extern void sres_ib_list(const sres_names_t *include,
			 const sres_names_t *exclude, sres_ib_ports_t *ports)
{
	const listing_t listing = { include, exclude, ports };
	sres_names_t devices = { 0 };

	sres_dir_list(&devices, SRES_DIR_SUBDIRS, NULL, CLASS_DIR);
	sres_vec_for_each (device, &devices)
		if (!sres_starts_with(*device, PLANES_PREFIX))
			_add_rdma_ports(&listing, *device);
	sres_names_free(&devices);

	sres_dir_list(&devices, SRES_DIR_SUBDIRS, NULL, SLINGSHOT_DIR);
	sres_vec_for_each (device, &devices)
		_add_slingshot_port(&listing, *device);
	sres_names_free(&devices);
}

extern void sres_ib_ports_free(sres_ib_ports_t *ports)
{
	sres_vec_for_each (port, ports) {
		free(port->name);
		free(port->directory);
		sres_vec_for_each (source, &port->sources)
			free(source->path);
		sres_vec_free(&port->sources);
	}
	sres_vec_free(ports);
}

/*
 * A failed query is an error from read(2), or the text "N/A (no PMA)".
 * Slingshot has VALUE@TIME. This frees the text.
 */
static uint64_t _parse_counter(char *text, uint64_t scale)
{
	uint64_t value = SRES_UNKNOWN;
	char *rest = text;

	if (text && sres_parse_u64(strsep(&rest, "@"), 10, &value) &&
	    (value <= INT64_MAX / scale))
		value *= scale;
	else
		value = SRES_UNKNOWN;
	free(text);
	return value;
}

static uint64_t _read_standard(const sres_ib_port_t *port,
			       const counter_t *counter, bool *saturated)
{
	uint64_t scale =
		(counter->part == SRES_IB_BYTES) ? port->word_bytes : 1;
	uint64_t value;

	if (!port->has_standard || !counter->standard)
		return SRES_UNKNOWN;
	value = _parse_counter(sres_file_read(NULL, "%s/counters/%s",
					      port->directory,
					      counter->standard),
			       scale);
	*saturated = (counter->bits < 64) &&
		     (value == ((UINT64_C(1) << counter->bits) - 1) * scale);
	return *saturated ? SRES_UNKNOWN : value;
}

/* A driver's own files go first: beside them, counters/ may only fail. */
static uint64_t _read_counter(const sres_ib_port_t *port,
			      sres_ib_counter_t counter, bool *saturated)
{
	uint64_t sum = SRES_UNKNOWN;

	sres_vec_for_each (source, &port->sources) {
		uint64_t value;

		if (source->counter != counter)
			continue;
		value = _parse_counter(sres_file_read(NULL, "%s", source->path),
				       source->scale);
		sres_figure_add(&sum, value);
		if ((value == SRES_UNKNOWN) || (sum > INT64_MAX))
			return SRES_UNKNOWN;
	}
	return (sum != SRES_UNKNOWN) ?
		       sum :
		       _read_standard(port, &counters[counter], saturated);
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
		reading->counters[i] =
			(parts & counters[i].part) ?
				_read_counter(port, i, &reading->saturated[i]) :
				SRES_UNKNOWN;
	}
	for (int i = 0; i < SRES_IB_ATTRIBUTES; i++)
		reading->attributes[i] = (parts & SRES_IB_LINK) ?
						 _read_attribute(port, i) :
						 SRES_UNKNOWN;
}
