# SPDX-License-Identifier: GPL-2.0-or-later

ACLOCAL_AMFLAGS = -I auxdir

SUBDIRS = \
	src/resctrl \
	src/plugins/acct_gather_interconnect/resctrl \
	src/plugins/spank/resctrl \
	src/plugins/task/resctrl \
	src/sresctrl \
	testsuite/bench \
	testsuite/system/programs \
	testsuite/unit \
	testsuite/fuzz

dist_man_MANS = doc/man/resctrl.yaml.5 doc/man/sresctrl.1
dist_doc_DATA = etc/resctrl.yaml.example etc/slurm-resctrl.logrotate
