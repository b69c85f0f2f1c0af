# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = spank_resctrl.la

# Every srun loads this, so it takes the option's parser and no other library.
spank_resctrl_la_SOURCES = spank_resctrl.c step_gres.c step_gres.h
spank_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK)
spank_resctrl_la_LIBADD = $(SRES_LIBS)
EXTRA_spank_resctrl_la_DEPENDENCIES = $(SRES_ARCHIVES)
