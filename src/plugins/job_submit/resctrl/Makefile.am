# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = job_submit_resctrl.la

job_submit_resctrl_la_SOURCES = \
	charge.c charge.h \
	compat.h \
	job_submit_resctrl.c \
	need.c need.h \
	partitions.c partitions.h \
	site.c site.h
# It is never unloaded, since its thread may still wait for a filesystem.
job_submit_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK) -Wl,-z,nodelete
job_submit_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_job_submit_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES)
