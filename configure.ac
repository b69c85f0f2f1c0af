dnl SPDX-License-Identifier: GPL-2.0-or-later
AC_PREREQ([2.69])
AC_INIT([slurm-resctrl], [0.1.0])
AC_CONFIG_SRCDIR([src/resctrl/plan/plan.h])
AC_CONFIG_AUX_DIR([auxdir])
AC_CONFIG_MACRO_DIR([auxdir])
dnl Not config.h, which is Slurm's. No source includes this one.
AC_CONFIG_HEADERS([resctrl_config.h])

AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar no-dist-gzip dist-xz])
AM_SILENT_RULES([yes])
AC_PROG_CC
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG

X_AC_SLURM_SOURCE
X_AC_RESCTRL([$PACKAGE_VERSION], [$with_slurm_source])

AC_CONFIG_FILES([
	Makefile
	src/plugins/acct_gather_interconnect/resctrl/Makefile
	src/plugins/job_submit/resctrl/Makefile
	src/plugins/spank/resctrl/Makefile
	src/plugins/task/resctrl/Makefile
	src/resctrl/Makefile
	src/sresctrl/Makefile
	testsuite/bench/Makefile
	testsuite/fuzz/Makefile
	testsuite/system/programs/Makefile
	testsuite/unit/Makefile
])
AC_OUTPUT
