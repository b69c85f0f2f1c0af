# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

sres_entry = task_resctrl
sres_hook = task_p_pre_launch
include $(top_srcdir)/auxdir/hooks.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) \
	-DSRES_BINDIR='"$(bindir)"' \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS)

srestaskplugin_LTLIBRARIES = task_resctrl.la

task_resctrl_la_SOURCES = \
	bandwidth.c \
	compat.h \
	cpufreq.c \
	gpus.c \
	hooks.h \
	hosts.h \
	job_facts.c \
	launch.c \
	live.h \
	live_symbol.h \
	slurm_calls.c slurm_calls.h \
	slurmd.c slurmd.h \
	slurmd_config.c \
	stepd.c stepd.h \
	task_resctrl.c \
	tres.h \
	usage.c
# It is never unloaded, since a thread may still wait for a filesystem.
task_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK) -Wl,-z,nodelete
task_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_task_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES) hooks.checked
