# SPDX-License-Identifier: GPL-2.0-or-later
#
# The internal library. It is a plain archive, so that each program and plugin
# takes only the objects that it uses.

AUTOMAKE_OPTIONS = foreign subdir-objects

AM_CPPFLAGS = $(SRES_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS) -fPIC
ARFLAGS = cr

noinst_LIBRARIES = libsres.a

libsres_a_SOURCES = \
	bandwidth/measured.c bandwidth/measured.h \
	config/check.c \
	config/clocks.c config/clocks.h \
	config/config.c config/config.h \
	config/groups_form.c \
	config/keys.c \
	config/limits.c \
	config/option.c config/option.h \
	config/reader.c config/reader.h \
	config/rules.c config/rules.h \
	config/settings.c config/settings.h \
	config/values.c \
	config/yaml.c \
	cpufreq/cpufreq.h \
	cpufreq/hold.c \
	cpufreq/outcome.c \
	cpufreq/sysfs.c cpufreq/sysfs.h \
	gpu/gpu.c gpu/gpu.h \
	gpu/nvml.c \
	infiniband/infiniband.h \
	infiniband/ports.c \
	infiniband/traffic.c \
	kernel/counters.c kernel/counters.h \
	kernel/groups.c kernel/groups.h \
	kernel/hardware.c kernel/hardware.h \
	kernel/info.c \
	kernel/mount.c kernel/mount.h \
	kernel/schemata.c kernel/schemata.h \
	kernel/tasks.c \
	kernel/topology.c \
	plan/admit.c \
	plan/choose_group.c \
	plan/claim.c plan/claim.h \
	plan/fair.c \
	plan/grant.c plan/grant.h \
	plan/layout.c plan/layout.h \
	plan/member.c \
	plan/message.c plan/message.h \
	plan/move.c \
	plan/operations.c \
	plan/plan.h \
	plan/reserve.c \
	plan/shortfall.c \
	plan/snc.c \
	schedule/gres.c schedule/gres.h \
	schedule/learned.c schedule/learned.h \
	state/begin.c \
	state/group_setup.c \
	state/host.c state/host.h \
	state/interference.c \
	state/ledger.c state/ledger.h \
	state/lock.c \
	state/records.c state/records.h \
	state/recovery.c state/recovery.h \
	state/step.c state/step.h \
	usage/history.c \
	usage/host_counters.c usage/host_counters.h \
	usage/judge.c usage/judge.h \
	usage/limits_seen.c \
	usage/log.c usage/log.h \
	usage/meter.c usage/meter.h \
	usage/record.c usage/record.h \
	usage/report.c \
	usage/traffic.c \
	usage/unlogged.c \
	util/bitset.c util/bitset.h \
	util/clock.c util/clock.h \
	util/error.c util/error.h \
	util/fields.c util/fields.h \
	util/file.c util/file.h \
	util/json.c util/json.h \
	util/text.c util/text.h \
	util/units.c util/units.h
