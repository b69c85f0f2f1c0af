/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One timed run of ping-pong over two pipes. */

#ifndef SRES_SRESCTRL_BENCH_PING_PONG_H
#define SRES_SRESCTRL_BENCH_PING_PONG_H

#include <stdbool.h>
#include <stdint.h>

#include "src/resctrl/base/error.h"

enum {
	SRES_SENDER,
	SRES_RECEIVER,
	SRES_SIDES
};

/* Where a side runs. Without a member, it stays where the command is. */
typedef struct {
	int cpu; /* or -1 */
	char *cgroup; /* the file that takes a member of it */
	char *control; /* the directory of a resctrl control group */
	char *monitor; /* and of a monitoring group in that */
} sres_placement_t;

typedef struct {
	uint64_t loops;
	uint64_t write_size;
	bool threaded;
	bool nonblocking;
	sres_placement_t places[SRES_SIDES];
} sres_ping_pong_t;

/* Gives the time of the loops alone. Call sres_workers_hold_signals() before.
 */
extern int sres_ping_pong_run(const sres_ping_pong_t *ping_pong, uint64_t *ns,
			      sres_error_t *err);

#endif
