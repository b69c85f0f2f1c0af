# SPDX-License-Identifier: GPL-2.0-or-later

ACLOCAL_AMFLAGS = -I auxdir

SUBDIRS = \
	src/resctrl \
	src/plugins/acct_gather_interconnect/resctrl \
	src/plugins/job_submit/resctrl \
	src/plugins/spank/resctrl \
	src/plugins/task/resctrl \
	src/sresctrl \
	testsuite/bench \
	testsuite/system/programs \
	testsuite/unit \
	testsuite/fuzz

dist_man_MANS = doc/man/sresctrl.1 doc/man/sresctrl-mail.8 doc/man/task_resctrl.8
if SRES_SLURM_HAS_RESCTRL
# Slurm has a resctrl.yaml(5) then, so ours is "man 5sres resctrl.yaml".
man_MANS = resctrl.yaml.5sres
else
man_MANS = doc/man/resctrl.yaml.5
endif

resctrl.yaml.5sres: doc/man/resctrl.yaml.5
	$(AM_V_GEN)cp $(srcdir)/doc/man/resctrl.yaml.5 $@

CLEANFILES = resctrl.yaml.5sres

include $(top_srcdir)/etc/resctrl.am

EXTRA_DIST = \
	.ci .clang-format .clang-tidy .gitignore CHANGELOG.md \
	auxdir/slurm-hooks auxdir/x_ac_resctrl_graft.m4 \
	debian/changelog debian/control debian/copyright debian/rules debian/source \
	doc \
	slurm-resctrl.spec \
	testsuite/demo testsuite/golden testsuite/packaging testsuite/testbed \
	testsuite/system/alerts.yml testsuite/system/lib testsuite/system/suites \
	$(srcdir)/testsuite/system/*.bats \
	tools

AM_DISTCHECK_CONFIGURE_FLAGS = $(SRES_SLURM_OPTIONS) \
	--with-slurm-plugindir="$$dc_install_base/lib/slurm"
