# SPDX-License-Identifier: GPL-2.0-or-later
#
# Programs for the system tests. Only "make helpers" builds them.

AUTOMAKE_OPTIONS = foreign subdir-objects

include $(top_srcdir)/src/resctrl/link.am
include $(top_srcdir)/testsuite/unit/world.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)
LDADD = $(SRES_ARCHIVES) $(SRES_LIBS)
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = chaos differential

# Each is built from the source of its name.
EXTRA_PROGRAMS = \
	adopt \
	contend \
	kill_at \
	lock_file \
	pmi_rank \
	referee \
	replay \
	stage \
	storm \
	threads \
	workload

adopt_LDADD = $(LDADD) $(SRES_SLURM_LIBS)

# It has none of the code that it judges.
referee_SOURCES = referee.c sight.c sight.h
referee_LDADD =
kill_at_LDADD =
lock_file_LDADD =
pmi_rank_LDADD = -ldl

storm_SOURCES = storm.c stand_in.c stand_in.h

world_sources = ../../unit/world.c ../../unit/world_kernel.c \
	../../unit/world_promises.c ../../unit/world_scenario.c \
	../../unit/world_settled.c

# With flags of their own, their objects do not clash with the unit tests'.
replay_CFLAGS = $(AM_CFLAGS)
replay_LDFLAGS = $(WORLD_WRAPS)
replay_SOURCES = replay.c $(world_sources)
stage_CFLAGS = $(AM_CFLAGS)
stage_LDFLAGS = $(WORLD_WRAPS) -Wl,--wrap=time,--wrap=clock_gettime
stage_SOURCES = stage.c $(world_sources)

helpers: $(EXTRA_PROGRAMS)
.PHONY: helpers
