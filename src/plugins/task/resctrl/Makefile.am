# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = task_resctrl.la

task_resctrl_la_SOURCES = \
	accounting.c accounting.h \
	allocation.c allocation.h \
	cancelled.c cancelled.h \
	compat.h \
	config_file.c config_file.h \
	config_watch.c config_watch.h \
	context.h \
	controller.c controller.h \
	cores.c cores.h \
	facts.c facts.h \
	fault.c fault.h \
	frequency.c frequency.h \
	gpus.c gpus.h \
	gres_table.c gres_table.h \
	health.c health.h \
	hosts.c hosts.h \
	launch.c launch.h \
	live.h live_symbol.h \
	messages.c messages.h \
	options.c options.h \
	slurmd.c slurmd.h \
	stepd.c stepd.h \
	tres.h \
	usage.c usage.h \
	task_resctrl.c
# It is never unloaded, since a thread may still wait for a filesystem.
task_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK) -Wl,-z,nodelete
task_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_task_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES)
