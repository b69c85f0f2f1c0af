/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading which counters resctrl has, and what they count truly. */

#ifndef SRES_NODE_COUNTER_INFO_H
#define SRES_NODE_COUNTER_INFO_H

#include "src/resctrl/model/hardware.h"

/* Sets the events, the number of ids, and the ids of the monitored domains. */
extern void sres_counter_info_list(const char *root, sres_hardware_t *hardware);

/* Sets the rest, once the domains have their CPUs and SNC nodes. */
extern void sres_counter_info_read(const char *root, bool amd,
				   sres_hardware_t *hardware);

/* Whether mbm_assign_mode is mbm_event. */
extern bool sres_counters_are_assigned(const char *root);

/* How many assignable counters a domain has free, or -1 if that is unknown. */
extern int sres_counters_available(const char *root, int domain);

#endif
