# SPDX-License-Identifier: GPL-2.0-or-later
#
# The internal libraries, one a layer. They are plain archives, so that each
# program and plugin takes only the objects that it uses.

AUTOMAKE_OPTIONS = foreign subdir-objects

AM_CPPFLAGS = $(SRES_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS) -fPIC
ARFLAGS = cr

noinst_LIBRARIES = \
	libbase.a libmodel.a libnode.a libpolicy.a libplan.a libledger.a \
	libfrequency.a libruntime.a libschedule.a libusage.a

libbase_a_SOURCES = \
	base/bitset.c base/bitset.h \
	base/chart.c base/chart.h \
	base/clock.h \
	base/error.c base/error.h \
	base/fields.c base/fields.h \
	base/file.c base/file.h \
	base/json.c base/json.h \
	base/json_lines.c base/json_lines.h \
	base/memory.c base/memory.h \
	base/text.c base/text.h \
	base/thread.c base/thread.h \
	base/units.c base/units.h

libmodel_a_SOURCES = \
	model/claim.c model/claim.h \
	model/clocks.c model/clocks.h \
	model/disturbance.c model/disturbance.h \
	model/grant.c model/grant.h \
	model/gres.c model/gres.h \
	model/group.c model/group.h \
	model/hardware.c model/hardware.h \
	model/limits.c model/limits.h \
	model/notice.c model/notice.h \
	model/reason.c model/reason.h \
	model/request.c model/request.h \
	model/schemata.c model/schemata.h \
	model/settings.c model/settings.h \
	model/step_id.c model/step_id.h \
	model/ways.h

libnode_a_SOURCES = \
	node/cgroup.c node/cgroup.h \
	node/counter_info.c node/counter_info.h \
	node/counters.c node/counters.h \
	node/cpu_frequency.c node/cpu_frequency.h \
	node/gpu_common.c node/gpu_common.h \
	node/infiniband.c node/infiniband.h \
	node/infiniband_drivers.c node/infiniband_drivers.h \
	node/nvml.c node/nvml.h \
	node/resctrl_fs.c node/resctrl_fs.h \
	node/resctrl_info.c node/resctrl_info.h \
	node/resctrl_mount.c node/resctrl_mount.h \
	node/resctrl_tasks.c \
	node/topology.c node/topology.h

libpolicy_a_SOURCES = \
	policy/check.c policy/check.h \
	policy/condition.c policy/condition.h \
	policy/config.c policy/config.h \
	policy/frequency_spec.c policy/frequency_spec.h \
	policy/option.c policy/option.h \
	policy/read_classes.c \
	policy/read_groups.c \
	policy/read_settings.c \
	policy/reader.c policy/reader.h \
	policy/resolve.c \
	policy/rules.c policy/rules.h \
	policy/values.c policy/values.h \
	policy/yaml_tree.c policy/yaml_tree.h

libplan_a_SOURCES = \
	plan/add_step.c \
	plan/choose_group.c \
	plan/decision.c \
	plan/fair.c \
	plan/ids.c \
	plan/layout.c plan/layout.h \
	plan/match.c plan/match.h \
	plan/member.c plan/member.h \
	plan/operations.c \
	plan/packing.c plan/packing.h \
	plan/plan.h \
	plan/planning.c plan/planning.h \
	plan/reservable.c \
	plan/reserve.c \
	plan/slide.c \
	plan/state.c plan/state.h \
	plan/sync_job.c \
	plan/user_claims.c

libledger_a_SOURCES = \
	ledger/backup.c ledger/backup.h \
	ledger/disturbances.c ledger/disturbances.h \
	ledger/domain_count.c ledger/domain_count.h \
	ledger/domain_totals.c ledger/domain_totals.h \
	ledger/gpu_map.c ledger/gpu_map.h \
	ledger/ledger.c ledger/ledger.h \
	ledger/live_steps.c ledger/live_steps.h \
	ledger/lock.c ledger/lock.h \
	ledger/neighbors.c ledger/neighbors.h \
	ledger/records.c ledger/records.h

libfrequency_a_SOURCES = \
	frequency/frequency.c frequency/frequency.h \
	frequency/policies.c frequency/policies.h \
	frequency/record.c frequency/record.h \
	frequency/report.c frequency/report.h

libruntime_a_SOURCES = \
	runtime/admit.c \
	runtime/emergency.c runtime/emergency.h \
	runtime/step_internal.c runtime/step_internal.h \
	runtime/fitness.c runtime/fitness.h \
	runtime/group_setup.c runtime/group_setup.h \
	runtime/host.c runtime/host.h \
	runtime/host_load.c \
	runtime/interference.c \
	runtime/join.c \
	runtime/leave.c \
	runtime/move_back.c \
	runtime/recovery.c runtime/recovery.h \
	runtime/recovery_due.c \
	runtime/step.c runtime/step.h

libschedule_a_SOURCES = \
	schedule/demand.c schedule/demand.h \
	schedule/learned.c schedule/learned.h \
	schedule/offer.c schedule/offer.h \
	schedule/placement.c schedule/placement.h \
	schedule/variants.c schedule/variants.h \
	schedule/ways.c

libusage_a_SOURCES = \
	usage/beside.c usage/beside.h \
	usage/fabric.c usage/fabric.h \
	usage/figure.c usage/figure.h \
	usage/frequency_seen.c usage/frequency_seen.h \
	usage/given.c usage/given.h \
	usage/history.c usage/history.h \
	usage/job_id.c usage/job_id.h \
	usage/limit_watch.c usage/limit_watch.h \
	usage/log.c usage/log.h \
	usage/meter.c usage/meter.h \
	usage/neighbor_use.c usage/neighbor_use.h \
	usage/record.c usage/record.h \
	usage/summary.c usage/summary.h \
	usage/timeline.c usage/timeline.h \
	usage/traffic.c usage/traffic.h
