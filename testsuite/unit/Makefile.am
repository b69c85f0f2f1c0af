# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign subdir-objects

include $(top_srcdir)/src/resctrl/link.am
include $(top_srcdir)/testsuite/unit/world.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_CHECK_CFLAGS) \
	-DSRES_SLURM_BINDIR='"$(slurmbindir)"' \
	-DSRESCTRL='"$(abs_top_builddir)/src/sresctrl/sresctrl"'
AM_CFLAGS = $(SRES_CFLAGS)
ARFLAGS = cr
LDADD = libharness.a $(SRES_ARCHIVES) $(SRES_LIBS) $(SRES_CHECK_LIBS)

if SRES_HAVE_CHECK
TESTS = $(check_PROGRAMS)

check_LIBRARIES = libharness.a
libharness_a_SOURCES = \
	harness.c harness.h \
	machines.c machines.h \
	option_text.h \
	world.c world.h world_assert.c world_assert.h world_kernel.c \
	world_promises.c world_scenario.c world_settled.c

interference_test_LDFLAGS = $(WORLD_WRAPS)

plan_test_LDFLAGS = $(WORLD_WRAPS)
plan_property_test_LDFLAGS = $(WORLD_WRAPS)
runtime_test_LDFLAGS = $(WORLD_WRAPS)
shares_test_LDFLAGS = $(WORLD_WRAPS)
slide_test_LDFLAGS = $(WORLD_WRAPS)
snc_test_LDFLAGS = $(WORLD_WRAPS)

# The -rpath makes libtool build a shared object.
check_LTLIBRARIES = fake_nvml.la
fake_nvml_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
gpu_test_CPPFLAGS = $(AM_CPPFLAGS) \
	-DFAKE_NVML='"$(abs_builddir)/.libs/fake_nvml.so"'

sresctrl_test_CPPFLAGS = $(AM_CPPFLAGS) \
	-DEXAMPLE='"$(abs_top_srcdir)/etc/resctrl.yaml.example"'

# With flags of its own, its objects do not clash with the command's.
sweep_test_CFLAGS = $(AM_CFLAGS)
sweep_test_SOURCES = sweep_test.c ../../src/sresctrl/sweep/plan.c

verdict_property_test_CPPFLAGS = $(AM_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
verdict_property_test_LDADD = $(LDADD) $(SRES_SMARTCOLS_LIBS) $(SRES_SLURM_LIBS)
verdict_property_test_SOURCES = verdict_property_test.c \
	../../src/sresctrl/accounting/job_use.c \
	../../src/sresctrl/accounting/sacct.c \
	../../src/sresctrl/child.c \
	../../src/sresctrl/command.c \
	../../src/sresctrl/output.c

# Each is built from the source of its name.
check_PROGRAMS = \
	frequency_spec_test \
	frequency_test \
	gpu_test \
	base_test \
	cgroup_test \
	plan_property_test \
	runtime_test \
	plan_test \
	schedule_test \
	shares_test \
	slide_test \
	snc_test \
	counters_test \
	interference_test \
	memory_test \
	resctrl_test \
	history_test \
	names_test \
	lock_test \
	infiniband_test \
	usage_test \
	config_test \
	option_test \
	rules_test \
	sresctrl_test \
	sweep_test \
	verdict_property_test
else
check-local:
	@echo "The unit tests need the Check library." >&2; exit 1
endif
