/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fixture trees with the files of some kinds of machine. */

#ifndef SRES_TESTSUITE_UNIT_MACHINES_H
#define SRES_TESTSUITE_UNIT_MACHINES_H

#include "src/resctrl/kernel/hardware.h"

typedef enum {
	ICE_LAKE,
	ICE_LAKE_CDP,
	ICE_LAKE_MBPS,
	SAPPHIRE_RAPIDS,
	SMALL_GENOA,
	SCARCE_GENOA, /* four CLOSIDs, few RMIDs */
	LARGE_GENOA, /* 192 cores in 24 domains */
	CASCADE_LAKE, /* MB alone */
	SPLIT_IO_WAYS, /* at both ends of the mask */
	ARM,
	ARM_NUMA, /* bandwidth domains that are not the L3's */
	GRANITE_RAPIDS, /* three SNC nodes of two cores in each L3 */
	MACHINE_COUNT,
} machine_t;

/* How a machine differs from the usual one of its kind. */
typedef struct {
	const char *io_ways; /* or NULL */
	bool smt; /* of N cores, core C also has CPU N + C */
	int offline_cpu; /* not the first of a cache; 0 for none */
} variant_t;

/* Writes the machine's files into the test's tree. */
extern void machine_write(machine_t machine);
extern void machine_write_variant(machine_t machine, variant_t variant);

/* Reads that tree with the real readers. */
extern void machine_read(sres_hardware_t *hardware);

#endif
