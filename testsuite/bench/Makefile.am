# SPDX-License-Identifier: GPL-2.0-or-later
#
# Programs for ./run, which is the one command for all benchmarks.

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = child.h figures.sh guest history mix.awk rank run scheduling

# Each is built from the source of its name, and only by "make helpers".
EXTRA_PROGRAMS = floor planner race step turnover

planner_SOURCES = planner.c node.c node.h
planner_LDADD = $(SRES_ARCHIVES) $(SRES_LIBS)
step_LDADD = $(SRES_ARCHIVES) $(SRES_LIBS)
turnover_SOURCES = turnover.c node.c node.h
turnover_LDADD = $(SRES_ARCHIVES) $(SRES_LIBS)

helpers: $(EXTRA_PROGRAMS)
.PHONY: helpers
