# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) $(SRES_SMARTCOLS_CFLAGS) \
	$(SRES_MOUNT_CFLAGS) \
	-DSRES_VERSION='"$(SRES_VERSION)"' \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS) -pthread

bin_PROGRAMS = sresctrl

sresctrl_SOURCES = \
	bench.c bench.h bench_claim.c bench_claim.h bench_crew.c bench_crew.h \
	bench_isolation.c bench_arena.c bench_arena.h bench_load.c bench_load.h \
	bench_pipe.c bench_places.c bench_places.h bench_rally.c bench_rally.h \
	check.c \
	command.c command.h \
	commands.h \
	devices.c devices.h \
	emergency.c \
	explain.c explain.h \
	history.c \
	metrics.c metrics.h metrics_collectd.c metrics_prometheus.c \
	report.c \
	status.c status_ways.c status_ways.h survey.c survey.h \
	hosts.c \
	info.c \
	plan.c \
	plan_job.c plan_job.h \
	site.c site.h \
	table.c table.h \
	sresctrl.c

sresctrl_LDADD = $(SRES_LIBS) $(SRES_MOUNT_LIBS) $(SRES_SMARTCOLS_LIBS) \
	$(SRES_SLURM_LIBS)
sresctrl_DEPENDENCIES = $(SRES_ARCHIVES)
