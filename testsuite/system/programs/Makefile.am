# SPDX-License-Identifier: GPL-2.0-or-later
#
# Programs for the system tests. Only "make helpers" builds them.

AUTOMAKE_OPTIONS = foreign subdir-objects

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)
LDADD = $(SRES_ARCHIVES) $(SRES_LIBS)
CLEANFILES = $(EXTRA_PROGRAMS)

# Each is built from the source of its name.
EXTRA_PROGRAMS = \
	adopt \
	contend \
	replay \
	threads

adopt_LDADD = $(LDADD) $(SRES_SLURM_LIBS)

# With flags of its own, its objects do not clash with the unit tests'.
replay_CFLAGS = $(AM_CFLAGS)
replay_SOURCES = replay.c ../../unit/world.c ../../unit/world_promises.c \
	../../unit/world_scenario.c

helpers: $(EXTRA_PROGRAMS)
.PHONY: helpers
