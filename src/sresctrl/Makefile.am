# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign subdir-objects

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) \
	-DSRES_TASK_PLUGINDIR='"$(srestaskplugindir)"' \
	-DSRES_VERSION='"$(SRES_VERSION)"' \
	-DSRES_SLURM_BINDIR='"$(slurmbindir)"' \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS) -pthread

bin_PROGRAMS = sresctrl
dist_bin_SCRIPTS = sresctrl-mail

sresctrl_SOURCES = \
	accounting/accounting.h \
	accounting/job.c accounting/job.h \
	accounting/job_neighbors.c \
	accounting/job_text.c \
	accounting/job_use.c \
	accounting/learn.c \
	accounting/period.c \
	accounting/rank.c \
	accounting/report.c \
	accounting/sacct.c \
	bench/bandwidth.c \
	bench/bench.c bench/bench.h \
	bench/capacity.c \
	bench/checks.c \
	bench/isolation.c \
	bench/ping_pong.c \
	bench/pipe.c \
	bench/selftest.c \
	bench/trial.c \
	child.c child.h \
	command.c command.h \
	history.c \
	node/check.c \
	node/devices.c \
	node/emergency.c \
	node/health.c \
	node/info.c \
	node/info_problems.c \
	node/info_save.c \
	node/metrics.c \
	node/node.c node/node.h \
	node/plan.c \
	node/prometheus.c \
	node/status.c \
	output.c output.h \
	setup.c \
	sresctrl.c \
	sweep/findings.c \
	sweep/plan.c \
	sweep/runner.c \
	sweep/sweep.c sweep/sweep.h
sresctrl_LDADD = $(SRES_LIBS) $(SRES_MOUNT_LIBS) $(SRES_SMARTCOLS_LIBS) \
	$(SRES_SLURM_LIBS)
sresctrl_DEPENDENCIES = $(SRES_ARCHIVES)
