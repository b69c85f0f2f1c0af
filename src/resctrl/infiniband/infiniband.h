/* SPDX-License-Identifier: GPL-2.0-or-later */
/* InfiniBand, RoCE and Slingshot ports, and their traffic during a step. */

#ifndef SRES_INFINIBAND_INFINIBAND_H
#define SRES_INFINIBAND_INFINIBAND_H

#include <stdbool.h>
#include <stdint.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/json.h"

/* The state and counters of InfiniBand, RoCE and Slingshot ports. */

/* Each read can be a firmware call, so callers name the parts they need. */
enum {
	SRES_IB_BYTES = 1 << 0,
	SRES_IB_PACKETS = 1 << 1, /* and the transmit wait */
	SRES_IB_ERRORS = 1 << 2,
	SRES_IB_LINK = 1 << 3,
	SRES_IB_ALL = (1 << 4) - 1,
};

typedef enum {
	SRES_IB_RX_BYTES,
	SRES_IB_TX_BYTES,
	SRES_IB_RX_PACKETS,
	SRES_IB_TX_PACKETS,
	SRES_IB_RX_UNICAST,
	SRES_IB_TX_UNICAST,
	SRES_IB_RX_MULTICAST,
	SRES_IB_TX_MULTICAST,
	SRES_IB_TX_WAIT,
	SRES_IB_RX_ERRORS,
	SRES_IB_RX_REMOTE_PHYSICAL,
	SRES_IB_RX_SWITCH_RELAY,
	SRES_IB_RX_CONSTRAINT,
	SRES_IB_TX_CONSTRAINT,
	SRES_IB_RX_DISCARDS,
	SRES_IB_TX_DISCARDS,
	SRES_IB_VL15_DROPPED,
	SRES_IB_SYMBOL_ERRORS,
	SRES_IB_LINK_INTEGRITY,
	SRES_IB_BUFFER_OVERRUNS,
	SRES_IB_LINK_RECOVERED,
	SRES_IB_LINK_DOWNED,
	SRES_IB_RETRANSMISSIONS,
	SRES_IB_OUT_OF_SEQUENCE,
	SRES_IB_SEQUENCE_ERRORS,
	SRES_IB_ACK_TIMEOUTS,
	SRES_IB_OUT_OF_BUFFER,
	SRES_IB_COUNTERS,
} sres_ib_counter_t;

/* This counter and all after it count errors. */
#define SRES_IB_FIRST_ERROR SRES_IB_RX_ERRORS

typedef enum {
	SRES_IB_STATE, /* 4 is active */
	SRES_IB_PHYSICAL_STATE, /* 5 is up */
	SRES_IB_RATE, /* Mb/s */
	SRES_IB_CAPABILITIES,
	SRES_IB_LID,
	SRES_IB_LID_MASK_COUNT,
	SRES_IB_SM_LID,
	SRES_IB_SM_SL,
	SRES_IB_ATTRIBUTES,
} sres_ib_attribute_t;

/* A file of a driver's own, which is one of our counters or a part of it. */
typedef struct {
	sres_ib_counter_t counter;
	int scale;
	char *path;
} sres_ib_source_t;

typedef struct {
	char *name; /* mlx5_0:1 */
	char *directory;
	bool has_standard; /* counters/, for whatever has no source */
	int word_bytes; /* the unit of the data counters there */
	SRES_VEC(sres_ib_source_t) sources;
} sres_ib_port_t;

typedef SRES_VEC(sres_ib_port_t) sres_ib_ports_t;

/* What was not asked for, or could not be read, is SRES_UNKNOWN. */
typedef struct {
	uint64_t counters[SRES_IB_COUNTERS];
	bool saturated[SRES_IB_COUNTERS]; /* stuck at its maximum, so unknown */
	uint64_t attributes[SRES_IB_ATTRIBUTES];
} sres_ib_reading_t;

/* Returns a name like rx_bytes. Records and metrics use these names. */
extern const char *sres_ib_counter_name(sres_ib_counter_t counter);

/* Returns SRES_IB_BYTES, SRES_IB_PACKETS or SRES_IB_ERRORS. */
extern int sres_ib_counter_part(sres_ib_counter_t counter);

/* Whether the node has an adapter at all. */
extern bool sres_ib_present(void);

/*
 * Adds the ports that match a pattern in include and none in exclude. An empty
 * include matches every port. Patterns are shell globs, for device:port or for
 * a device.
 */
extern void sres_ib_list(const sres_names_t *include,
			 const sres_names_t *exclude, sres_ib_ports_t *ports);
extern void sres_ib_ports_free(sres_ib_ports_t *ports);

extern void sres_ib_read(const sres_ib_port_t *port, int parts,
			 sres_ib_reading_t *reading);

/* Whether another job was on the host at any moment of a step. */

/*
 * The ledger shows the jobs that are here now. To see those that come and go
 * during a step, a record counts how often a step has begun for another job
 * than the step before it.
 */

typedef struct {
	uint32_t job; /* of the step that began last */
	uint64_t count;
} sres_job_switches_t;

typedef struct {
	bool known; /* the ledger could be used */
	bool other_job; /* was here at the start */
	sres_job_switches_t at_start;
} sres_neighbors_t;

/* Every step calls this, after it has written its record. */
extern void sres_neighbors_arrive(sres_neighbors_t *neighbors, uint32_t job_id);

/* 1 if another job has been here since then, 0 if not, -1 if unknown. */
extern int sres_neighbors_seen(const sres_neighbors_t *neighbors);

/* How much the counters of the node's InfiniBand ports rose during a step. */

typedef struct {
	sres_ib_reading_t first;
	sres_ib_reading_t latest;
	uint64_t highest[SRES_IB_COUNTERS];
	bool cleared[SRES_IB_COUNTERS]; /* somebody has reset it meanwhile */
} sres_fabric_port_t;

typedef struct {
	sres_ib_ports_t ports;
	sres_fabric_port_t *readings; /* one for each port */
	int parts; /* SRES_IB_BYTES and the like: what may be read */
} sres_fabric_t;

/* Takes ownership of the ports, and makes the first reading of those parts. */
extern void sres_fabric_start(sres_fabric_t *fabric, sres_ib_ports_t *ports,
			      int parts);

/* Reads these parts, if sres_fabric_start() was given them too. */
extern void sres_fabric_sample(sres_fabric_t *fabric, int parts);

/* The rise of a counter, over all ports where it is known. */
extern uint64_t sres_fabric_sum(const sres_fabric_t *fabric,
				sres_ib_counter_t counter);

/* What one port did during a step, as its usage record has it. */
typedef struct {
	char *port;
	int shared; /* another job was on the node: 1, 0, or -1 for unknown */
	uint64_t state;
	uint64_t rate_megabits_per_second;
	uint64_t traffic[SRES_IB_FIRST_ERROR]; /* by counter */
	uint64_t errors;
	uint64_t errors_by_kind[SRES_IB_COUNTERS - SRES_IB_FIRST_ERROR];
	sres_names_t saturated; /* counters that are stuck at their maximum */
} sres_port_use_t;

typedef SRES_VEC(sres_port_use_t) sres_ports_use_t;

extern const sres_field_t sres_port_use_fields[];

extern void sres_fabric_describe(const sres_fabric_t *fabric, int shared,
				 sres_ports_use_t *ports);
extern void sres_fabric_free(sres_fabric_t *fabric);

#endif
