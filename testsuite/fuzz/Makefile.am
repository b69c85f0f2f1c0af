# SPDX-License-Identifier: GPL-2.0-or-later
#
# Replays each target's corpus. tools/fuzz runs the targets under libFuzzer.

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_CHECK_CFLAGS) \
	-DCORPUS='"$(abs_srcdir)/corpus"'
AM_CFLAGS = $(SRES_CFLAGS)
ARFLAGS = cr
LDADD = ../unit/libharness.a libreplay.a \
	$(SRES_ARCHIVES) $(SRES_LIBS) $(SRES_CHECK_LIBS)

EXTRA_DIST = corpus

if SRES_HAVE_CHECK
TESTS = $(check_PROGRAMS)

check_LIBRARIES = libreplay.a
libreplay_a_SOURCES = fuzz.c fuzz.h replay.c

check_PROGRAMS = \
	config_fuzz \
	cpu_list_fuzz \
	option_fuzz \
	record_fuzz \
	schemata_fuzz
endif
