/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A clock for deadlines and intervals. */

#ifndef SRES_BASE_CLOCK_H
#define SRES_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define SRES_NS_PER_MS UINT64_C(1000000)
#define SRES_NS_PER_SECOND UINT64_C(1000000000)

/* Returns monotonic time in nanoseconds. */
static inline uint64_t sres_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * SRES_NS_PER_SECOND) + now.tv_nsec;
}

#endif
