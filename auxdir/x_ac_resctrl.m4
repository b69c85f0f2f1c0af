dnl SPDX-License-Identifier: GPL-2.0-or-later
dnl X_AC_RESCTRL: the libraries and flags of our sources, alone or grafted.

AC_DEFUN([X_AC_RESCTRL], [
	PKG_CHECK_MODULES([SRES_MOUNT], [mount])
	PKG_CHECK_MODULES([SRES_YAML], [yaml-0.1])
	PKG_CHECK_MODULES([SRES_JSON], [json-c >= 0.13])
	PKG_CHECK_MODULES([SRES_SMARTCOLS], [smartcols])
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
	AC_SUBST([SRES_CPPFLAGS],
		['-D_GNU_SOURCE= -I$(top_srcdir) $(SRES_JSON_CFLAGS)'])
])
