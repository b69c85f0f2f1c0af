# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign subdir-objects

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS) \
	-DSRES_VERSION='"$(SRES_VERSION)"' \
	-DSRES_SLURM_SYSCONFDIR='"$(slurmsysconfdir)"'
AM_CFLAGS = $(SRES_CFLAGS) -pthread

bin_PROGRAMS = sresctrl

sresctrl_SOURCES = \
	accounting/job_use.c accounting/job_use.h \
	accounting/sacct.c accounting/sacct.h \
	accounting/windows.c accounting/windows.h \
	bench/bench.c bench/bench.h \
	bench/isolation.c \
	bench/load.c bench/load.h \
	bench/ping_pong.c bench/ping_pong.h \
	bench/pipe.c \
	bench/placement.c \
	bench/steps.c \
	bench/trial.c bench/trial.h \
	bench/workers.c bench/workers.h \
	common/child.c common/child.h \
	common/command.c common/command.h \
	common/devices.c common/devices.h \
	common/faults.c common/faults.h \
	common/hosts.c \
	common/idle_state.c common/idle_state.h \
	common/node_config.c common/node_config.h \
	common/observed.c common/observed.h \
	common/period.c common/period.h \
	common/samples.c common/samples.h \
	common/snapshot.c common/snapshot.h \
	common/table.c common/table.h \
	common/terminal.c common/terminal.h \
	selftest/checks.h \
	selftest/counters.c \
	selftest/frequency.c \
	selftest/limits.c \
	selftest/selftest.c \
	sweep/findings.c sweep/findings.h \
	sweep/ladder.c sweep/ladder.h \
	sweep/runner.c sweep/runner.h \
	sweep/sweep.c \
	check.c \
	commands.h \
	emergency.c \
	health.c \
	history.c history_files.c history_files.h \
	info.c info_problems.c info_problems.h \
	info_save.c info_save.h \
	info_slurm_conf.c info_slurm_conf.h \
	job.c job_text.c job_text.h \
	learn.c \
	metrics.c metrics.h metrics_collectd.c metrics_prometheus.c \
	plan.c plan_job.c plan_job.h \
	rank.c \
	report.c \
	sresctrl.c \
	status.c status_ways.c status_ways.h
sresctrl_LDADD = $(SRES_LIBS) $(SRES_MOUNT_LIBS) $(SRES_SMARTCOLS_LIBS) \
	$(SRES_SLURM_LIBS)
sresctrl_DEPENDENCIES = $(SRES_ARCHIVES)
