/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of sresctrl selftest. */

#ifndef SRES_SRESCTRL_SELFTEST_CHECKS_H
#define SRES_SRESCTRL_SELFTEST_CHECKS_H

#include "src/resctrl/base/clock.h"
#include "src/sresctrl/bench/bench.h"
#include "src/sresctrl/bench/trial.h"

typedef enum {
	SRES_CHECK_NOT_APPLICABLE,
	SRES_CHECK_PASS,
	SRES_CHECK_FAIL,
} sres_check_result_t;

typedef struct {
	sres_check_result_t result;
	char *figures; /* or why it does not apply */
	double value; /* the figure that decides; negative if there is none */
} sres_finding_t;

/*
 * Fails only if the load could not be run, or was interrupted; with ENOSPC if
 * the node cannot give it its limits.
 */
typedef int sres_check_t(sres_trial_setup_t *setup, sres_finding_t *finding,
			 sres_error_t *err);

/* counters.c */
extern sres_check_t sres_check_traffic, sres_check_remote,
	sres_check_many_groups;

/* limits.c */
extern sres_check_t sres_check_occupancy, sres_check_reservation,
	sres_check_throttle;

/* frequency.c */
extern sres_check_t sres_check_frequency;

/* How long each trial measures. */
#define SRES_CHECK_NS SRES_NS_PER_SECOND

/* The victim's size, and its reservation, in hundredths of the cache. */
#define SRES_CHECK_VICTIM_PERCENT 30
#define SRES_CHECK_PRIVATE_PERCENT 50

/* Both fill in a finding, and return 0. */
extern int sres_finding_set(sres_finding_t *finding, bool passed, double value,
			    const char *fmt, ...) SRES_PRINTF(4, 5);
extern int sres_finding_not_applicable(sres_finding_t *finding,
				       const char *why);

#endif
