/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far the counters of the node's ports moved while a step ran. */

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
	sres_fabric_port_t *moved; /* one for each port */
	int parts;
} sres_fabric_t;

/* Takes the ports over, and reads those parts of each. */
extern void sres_fabric_start(sres_fabric_t *fabric, sres_ib_ports_t *ports,
			      int parts);

/* Reads the parts that are among these and among those of the start. */
extern void sres_fabric_sample(sres_fabric_t *fabric, int parts);

/* The rise of a counter, over all ports where it is known. */
extern uint64_t sres_fabric_sum(const sres_fabric_t *fabric,
				sres_ib_counter_t counter);

/* Adds infiniband to a record. shared is 1, 0, or -1 for unknown. */
extern void sres_fabric_put(const sres_fabric_t *fabric, int shared,
			    json_object *record);
extern void sres_fabric_free(sres_fabric_t *fabric);

#endif
