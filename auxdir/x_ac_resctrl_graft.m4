dnl SPDX-License-Identifier: GPL-2.0-or-later
dnl X_AC_RESCTRL_GRAFT(VERSION): for Slurm's configure.ac, where tools/graft
dnl puts it. It sets what X_AC_SLURM_SOURCE sets when we are built alone.

AC_DEFUN([X_AC_RESCTRL_GRAFT], [
	AC_SUBST([slurmbindir], ['$(bindir)'])
	AC_SUBST([slurmsysconfdir], ['$(sysconfdir)'])
	AC_SUBST([slurmplugindir], ['$(pkglibdir)'])
	AC_SUBST([srestaskplugindir], ['$(pkglibdir)'])
	AC_SUBST([SRES_SLURM_SOURCE], ['$(top_srcdir)'])
	AC_SUBST([SRES_SLURM_CPPFLAGS],
		['-isystem $(top_builddir) -isystem $(top_srcdir)'])
	AC_SUBST([SRES_SLURM_LIBS], ['$(top_builddir)/src/api/libslurm.la'])
	X_AC_RESCTRL([$1], [$srcdir])
])
