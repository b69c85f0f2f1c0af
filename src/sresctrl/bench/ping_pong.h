/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One timed run of ping-pong over two pipes. */

#ifndef SRES_SRESCTRL_BENCH_PING_PONG_H
#define SRES_SRESCTRL_BENCH_PING_PONG_H

#include "src/sresctrl/common/command.h"

enum {
	SRES_SENDER,
	SRES_RECEIVER,
	SRES_SIDES
};

/* Where a side runs. What is not set, it inherits from the command. */
typedef struct {
	int cpu; /* or -1 */
	char *cgroup; /* the cgroup's file to write the thread's id to */
	char *control; /* the directory of a resctrl control group */
	char *monitor; /* the directory of a monitoring group */
} sres_placement_t;

typedef struct {
	uint64_t loops;
	uint64_t write_size;
	bool threaded;
	bool nonblocking;
	sres_placement_t places[SRES_SIDES];
} sres_ping_pong_t;

/* Sets *ns to the time of the loops. Needs sres_workers_block_signals(). */
extern int sres_ping_pong_run(const sres_ping_pong_t *ping_pong, uint64_t *ns,
			      sres_error_t *err);

/* In placement.c. Reads --cpus, --cgroups and --groups; returns SRES_EXIT_*. */
extern int sres_placement_read(const sres_args_t *args,
			       sres_ping_pong_t *ping_pong);
extern void sres_placement_free(sres_ping_pong_t *ping_pong);

#endif
