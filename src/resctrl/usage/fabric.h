/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much the counters of the node's InfiniBand ports rose during a step. */

#ifndef SRES_USAGE_FABRIC_H
#define SRES_USAGE_FABRIC_H

#include "src/resctrl/node/infiniband.h"
#include "src/resctrl/usage/figure.h"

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

/* Adds "infiniband" to a record. shared is as in sres_record_facts_t. */
extern void sres_fabric_put(const sres_fabric_t *fabric, int shared,
			    json_object *record);
extern void sres_fabric_free(sres_fabric_t *fabric);

#endif
