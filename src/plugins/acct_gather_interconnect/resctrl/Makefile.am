# SPDX-License-Identifier: GPL-2.0-or-later

AUTOMAKE_OPTIONS = foreign

include $(top_srcdir)/src/resctrl/link.am

sres_entry = acct_gather_interconnect_resctrl
sres_hook = acct_gather_interconnect_p_get_data
include $(top_srcdir)/auxdir/hooks.am

AM_CPPFLAGS = $(SRES_CPPFLAGS) $(SRES_SLURM_CPPFLAGS)
AM_CFLAGS = $(SRES_CFLAGS)

slurmplugin_LTLIBRARIES = acct_gather_interconnect_resctrl.la

# slurmctld loads this too, so it links none of our libraries.
acct_gather_interconnect_resctrl_la_SOURCES = acct_gather_interconnect_resctrl.c
acct_gather_interconnect_resctrl_la_LDFLAGS = $(SRES_PLUGIN_LINK)
acct_gather_interconnect_resctrl_la_LIBADD = -ldl
EXTRA_acct_gather_interconnect_resctrl_la_DEPENDENCIES = hooks.checked
