# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = gres_membw.la

gres_membw_la_SOURCES = gres_membw.c per_socket.c
gres_membw_la_LDFLAGS = $(SRES_PLUGIN_LINK)
