# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = task_resctrl.la

task_resctrl_la_SOURCES = \
	accounting.c accounting.h \
	compat.h \
	config_file.c config_file.h \
	context.h \
	facts.c facts.h \
	frequency.c frequency.h \
	gpus.c gpus.h \
	gres_table.c gres_table.h \
	stepd.c stepd.h \
	hosts.c hosts.h \
	launch.c launch.h \
	live.h \
	messages.c messages.h \
	options.c options.h \
	slurmd.c slurmd.h \
	tres.h \
	usage.c usage.h \
	task_resctrl.c
task_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK)
task_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_task_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES)
