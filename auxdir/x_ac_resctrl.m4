dnl SPDX-License-Identifier: GPL-2.0-or-later
dnl X_AC_RESCTRL(VERSION, SLURM_SOURCE): the libraries and flags of our sources,
dnl alone or grafted.

dnl _X_AC_RESCTRL_MEMBER(TYPE, MEMBER, NAME): defines SRES_HAVE_NAME for compat.h
dnl if Slurm has that member. It is not cached, since it depends on the source.
AC_DEFUN([_X_AC_RESCTRL_MEMBER], [
	AC_MSG_CHECKING([for $1.$2])
	AC_COMPILE_IFELSE(
		[AC_LANG_PROGRAM([$sres_headers], [$1 *p = 0; return !sizeof(p->$2);])],
		[SRES_SLURM_CPPFLAGS="$SRES_SLURM_CPPFLAGS -DSRES_HAVE_$3"
		 AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])])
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
