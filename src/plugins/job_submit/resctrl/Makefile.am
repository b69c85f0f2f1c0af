# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

sres_entry = job_submit_resctrl
sres_hook = job_modify
include $(top_srcdir)/auxdir/hooks.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = job_submit_resctrl.la

job_submit_resctrl_la_SOURCES = \
	compat.h \
	job_submit.h \
	job_submit_resctrl.c \
	need.c \
	obstacles.c \
	partitions.c \
	site.c
# It is never unloaded, since its thread runs until slurmctld exits.
job_submit_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK) -Wl,-z,nodelete
job_submit_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_job_submit_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES) hooks.checked
