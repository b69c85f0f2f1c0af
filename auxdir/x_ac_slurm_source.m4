dnl SPDX-License-Identifier: GPL-2.0-or-later
dnl X_AC_SLURM_SOURCE: find the installed Slurm, and the source of that release.
dnl
dnl Slurm installs no headers for task plugins, and loads only plugins that
dnl were built for exactly its release.

dnl _X_AC_SLURM_RELEASE(VARIABLE, HEADER): 24.11.5, from a slurm_version.h
AC_DEFUN([_X_AC_SLURM_RELEASE], [
	sres_hex=$(sed -n 's/^.define SLURM_VERSION_NUMBER *//p' "$2")
	$1=$(printf '%d.%02d.%d' $((sres_hex >> 16)) \
		$((sres_hex >> 8 & 255)) $((sres_hex & 255)))
])

AC_DEFUN([X_AC_SLURM_SOURCE], [
	AC_ARG_WITH([slurm-source],
		[AS_HELP_STRING([--with-slurm-source=DIR],
			[the configured source of the installed Slurm])])
	AC_ARG_WITH([slurm],
		[AS_HELP_STRING([--with-slurm=PREFIX],
			[where Slurm is installed (default: by slurmd on the PATH, or /usr)])])
	AC_ARG_WITH([slurm-sysconfdir],
		[AS_HELP_STRING([--with-slurm-sysconfdir=DIR],
			[where Slurm looks for slurm.conf (default: /etc/slurm, or PREFIX/etc)])])
	AC_ARG_WITH([slurm-plugindir],
		[AS_HELP_STRING([--with-slurm-plugindir=DIR],
			[where to install the plugins (default: beside Slurm's own)])])

	AS_CASE([$with_slurm_source], [""|yes|no],
		[AC_MSG_ERROR([--with-slurm-source=DIR is needed: the source of the installed Slurm.
On Debian, "apt-get source slurm-wlm" fetches it; run its ./configure once.])])
	AS_IF([test ! -f "$with_slurm_source/src/slurmd/slurmstepd/slurmstepd_job.h"],
		[AC_MSG_ERROR([$with_slurm_source is not a Slurm source tree])])
	with_slurm_source=$(cd "$with_slurm_source" && pwd)
	AS_IF([test ! -f "$with_slurm_source/config.h" ||
	       test ! -f "$with_slurm_source/slurm/slurm_version.h"],
		[AC_MSG_ERROR([$with_slurm_source lacks config.h or slurm/slurm_version.h: run its ./configure once])])

	AC_MSG_CHECKING([the release of the Slurm source])
	_X_AC_SLURM_RELEASE([SLURM_RELEASE],
		[$with_slurm_source/slurm/slurm_version.h])
	AC_MSG_RESULT([$SLURM_RELEASE])

	AS_IF([test -z "$with_slurm"], [
		sres_slurmd=$(command -v slurmd)
		with_slurm=${sres_slurmd%/*bin/slurmd}
		test -n "$with_slurm" || with_slurm=/usr])
	AC_MSG_CHECKING([the release of the Slurm in $with_slurm])
	AS_IF([test ! -f "$with_slurm/include/slurm/slurm_version.h"],
		[AC_MSG_ERROR([no Slurm headers in $with_slurm/include: install Slurm's development package, or give --with-slurm=PREFIX])])
	_X_AC_SLURM_RELEASE([sres_installed],
		[$with_slurm/include/slurm/slurm_version.h])
	AC_MSG_RESULT([$sres_installed])
	AS_IF([test "$sres_installed" != "$SLURM_RELEASE"],
		[AC_MSG_ERROR([$with_slurm_source is Slurm $SLURM_RELEASE, but $sres_installed is installed in $with_slurm.
Slurm loads only plugins that were built for exactly its release.])])

	AC_SUBST([slurmbindir], [$with_slurm/bin])

	sres_slurm_libdir=
	for sres_dir in "lib/$($CC -print-multiarch 2>/dev/null)" lib64 lib; do
		AS_IF([test -e "$with_slurm/$sres_dir/libslurm.so"],
			[sres_slurm_libdir=$with_slurm/${sres_dir%/}; break])
	done
	AS_IF([test -z "$sres_slurm_libdir"],
		[AC_MSG_ERROR([no libslurm.so under $with_slurm])])

	AS_IF([test -z "$with_slurm_sysconfdir"], [
		with_slurm_sysconfdir=$with_slurm/etc
		test "$with_slurm" != /usr || with_slurm_sysconfdir=/etc/slurm])
	AC_SUBST([slurmsysconfdir], [$with_slurm_sysconfdir])

	AC_MSG_CHECKING([where the plugins go])
	sres_slurm_plugins=$sres_slurm_libdir/slurm
	AS_IF([test -d "$sres_slurm_libdir/slurm-wlm"],
		[sres_slurm_plugins=$sres_slurm_libdir/slurm-wlm])
	: "${with_slurm_plugindir:=$sres_slurm_plugins}"
	AC_MSG_RESULT([$with_slurm_plugindir])

	dnl Slurm's own has files with the names of two of ours. In a grafted source,
	dnl that directory is ours.
	AC_MSG_CHECKING([whether Slurm has its own task/resctrl])
	sres_namesake=no
	AS_IF([test -d "$with_slurm_source/src/plugins/task/resctrl" &&
	       test ! -f "$with_slurm_source/auxdir/x_ac_resctrl_graft.m4"],
		[sres_namesake=yes])
	AC_MSG_RESULT([$sres_namesake])
	AM_CONDITIONAL([SRES_SLURM_HAS_RESCTRL], [test $sres_namesake = yes])
	AC_SUBST([srestaskplugindir], ['${slurmplugindir}'])
	AS_IF([test $sres_namesake = yes &&
	       test "$(realpath -m "$with_slurm_plugindir")" = "$(realpath -m "$sres_slurm_plugins")"],
		[srestaskplugindir=$srestaskplugindir/resctrl
		 AC_MSG_NOTICE([put $with_slurm_plugindir/resctrl first in PluginDir, or Slurm runs its own])])

	AC_SUBST([SLURM_RELEASE])
	AC_SUBST([SRES_SLURM_SOURCE], [$with_slurm_source])
	AC_SUBST([SRES_SLURM_OPTIONS],
		["--with-slurm=$with_slurm --with-slurm-source=$with_slurm_source"])
	AC_SUBST([slurmplugindir], [$with_slurm_plugindir])
	dnl As system headers, so that our warnings do not apply to them.
	AC_SUBST([SRES_SLURM_CPPFLAGS], ["-isystem $with_slurm_source"])
	SRES_SLURM_LIBS=-lslurm
	AS_IF([test "$with_slurm" != /usr],
		[SRES_SLURM_LIBS="-L$sres_slurm_libdir -R$sres_slurm_libdir -lslurm"])
	AC_SUBST([SRES_SLURM_LIBS])
])
