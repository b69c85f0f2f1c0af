dnl SPDX-License-Identifier: GPL-2.0-or-later
dnl X_AC_RESCTRL(VERSION, SLURM_SOURCE): the libraries and flags of our sources,
dnl alone or grafted.

dnl _X_AC_RESCTRL_HAVE(NAME): defines SRES_HAVE_NAME for our sources. No probe is
dnl cached, since each depends on Slurm's source.
AC_DEFUN([_X_AC_RESCTRL_HAVE], [
	SRES_SLURM_CPPFLAGS="$SRES_SLURM_CPPFLAGS -DSRES_HAVE_$1"
	AC_MSG_RESULT([yes])
])

dnl _X_AC_RESCTRL_MEMBER(TYPE, MEMBER, NAME): whether Slurm has that member.
AC_DEFUN([_X_AC_RESCTRL_MEMBER], [
	AC_MSG_CHECKING([for $1.$2])
	AC_COMPILE_IFELSE(
		[AC_LANG_PROGRAM([$sres_headers], [$1 *p = 0; return !sizeof(p->$2);])],
		[_X_AC_RESCTRL_HAVE([$3])], [AC_MSG_RESULT([no])])
])

AC_DEFUN([_X_AC_RESCTRL_PROBE_SLURM], [
	dnl In a graft, Slurm's configure has yet to write these two. What they
	dnl will define is at the top of every test program.
	mkdir -p conftest.slurm/slurm
	: >conftest.slurm/config.h
	sed '/^#undef/d' "$1/slurm/slurm_version.h.in" >conftest.slurm/slurm/slurm_version.h
	sres_headers=src/interfaces/cred.h
	test -f "$1/$sres_headers" || sres_headers=src/common/slurm_cred.h
	sres_headers="#include \"$sres_headers\""
	sres_saved_cppflags=$CPPFLAGS
	CPPFLAGS="-w -I$1 -Iconftest.slurm $CPPFLAGS"

	dnl Or else every probe would say no.
	AC_COMPILE_IFELSE(
		[AC_LANG_PROGRAM([$sres_headers],
			[return !sizeof(slurm_cred_arg_t) + !sizeof(slurm_job_info_t);])],
		[], [AC_MSG_FAILURE([Slurm's headers in $1 do not compile])])
	_X_AC_RESCTRL_MEMBER([slurm_cred_arg_t], [job_qos], [CRED_QOS])
	_X_AC_RESCTRL_MEMBER([slurm_cred_arg_t], [job_exclusive], [CRED_EXCLUSIVE])
	_X_AC_RESCTRL_MEMBER([slurm_cred_arg_t], [job_oversubscribe], [CRED_OVERSUBSCRIBE])
	_X_AC_RESCTRL_MEMBER([slurm_job_info_t], [exclusive], [JOB_EXCLUSIVE])
	_X_AC_RESCTRL_MEMBER([slurm_job_info_t], [step_id], [JOB_STEP_ID])

	dnl slurm.h declares it since slurm_hostlist_shift() needs it.
	AC_MSG_CHECKING([whether slurm.h declares slurm_xfree_ptr])
	AC_COMPILE_IFELSE(
		[AC_LANG_PROGRAM([#include "slurm/slurm.h"],
			[return !sizeof(&slurm_xfree_ptr);])],
		[_X_AC_RESCTRL_HAVE([XFREE_PTR])], [AC_MSG_RESULT([no])])

	dnl sresctrl and the SPANK plugin declare these themselves, in this way.
	AC_COMPILE_IFELSE(
		[AC_LANG_PROGRAM([
			#include "src/common/parse_time.h"
			#include "src/common/read_config.h"
			extern time_t parse_time(const char *, int);
			extern slurm_conf_t slurm_conf;])],
		[], [AC_MSG_FAILURE([this Slurm has changed parse_time() or slurm_conf])])

	sres_hooks=$($SHELL "$srcdir/auxdir/slurm-hooks" "$1" job_modify) ||
		AC_MSG_ERROR([cannot read how Slurm calls a job_submit plugin])
	AC_MSG_CHECKING([whether job_submit() takes a message])
	AS_CASE([$sres_hooks], [*slurm_msg_t*],
		[_X_AC_RESCTRL_HAVE([SUBMIT_MSG])], [AC_MSG_RESULT([no])])

	CPPFLAGS=$sres_saved_cppflags
	rm -r conftest.slurm
])

AC_DEFUN([X_AC_RESCTRL], [
	AC_SUBST([SRES_VERSION], [$1])
	PKG_CHECK_MODULES([SRES_MOUNT], [mount])
	PKG_CHECK_MODULES([SRES_YAML], [yaml-0.1])
	PKG_CHECK_MODULES([SRES_JSON], [json-c >= 0.13])
	PKG_CHECK_MODULES([SRES_SMARTCOLS], [smartcols >= 2.29])
	PKG_CHECK_MODULES([SRES_CHECK], [check >= 0.12], [sres_check=yes],
		[sres_check=no
		 AC_MSG_WARN([Check is missing, so "make check" cannot run])])
	AM_CONDITIONAL([SRES_HAVE_CHECK], [test "$sres_check" = yes])

	AC_ARG_ENABLE([werror],
		[AS_HELP_STRING([--enable-werror], [make warnings errors])])
	SRES_CFLAGS="-std=gnu11 -Wall -Wextra -fvisibility=hidden -pthread"
	dnl Before GCC 14 these are warnings, and a function or a callback that Slurm
	dnl has changed or removed would only fail inside its daemons.
	for sres_warning in implicit-function-declaration incompatible-pointer-types int-conversion; do
		SRES_CFLAGS="$SRES_CFLAGS -Werror=$sres_warning"
	done
	AS_IF([test "$enable_werror" = yes],
		[SRES_CFLAGS="$SRES_CFLAGS -Werror"])
	AC_SUBST([SRES_CFLAGS])
	dnl As system headers, so that our warnings do not apply to them.
	sres_libraries=$(echo " $SRES_MOUNT_CFLAGS $SRES_YAML_CFLAGS $SRES_JSON_CFLAGS $SRES_SMARTCOLS_CFLAGS" |
		sed 's/ -I/ -isystem /g')
	AC_SUBST([SRES_CPPFLAGS],
		['-D_GNU_SOURCE= -I$(top_srcdir)'"$sres_libraries"])

	_X_AC_RESCTRL_PROBE_SLURM([$2])
])
