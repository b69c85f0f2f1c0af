/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sresctrl metrics has read, and the formats that it can write it in. */

#ifndef SRES_SRESCTRL_METRICS_H
#define SRES_SRESCTRL_METRICS_H

#include <stdio.h>

#include "src/resctrl/ledger/domain_totals.h"
#include "src/resctrl/node/infiniband.h"
#include "src/sresctrl/common/faults.h"
#include "src/sresctrl/common/snapshot.h"

/* One step in one L3 domain. */
typedef struct {
	const sres_snapshot_step_t *step;
	int domain;
	sres_counters_t counters;
} sres_step_reading_t;

typedef struct {
	int id;
	sres_domain_totals_t totals;
} sres_domain_reading_t;

typedef struct {
	sres_snapshot_t snapshot;
	sres_faults_t faults;
	sres_names_t
		public_nodes; /* whose steps' users and classes are named */
	SRES_VEC(sres_step_reading_t) readings;
	SRES_VEC(sres_domain_reading_t) domains;
	sres_ib_ports_t ports;
	sres_ib_reading_t *port_readings; /* one for each port */
} sres_metrics_t;

/* Both leave out values that are unknown. */
extern void sres_metrics_prometheus(const sres_metrics_t *metrics, FILE *out);
extern void sres_metrics_collectd(const sres_metrics_t *metrics, FILE *out);

#endif
