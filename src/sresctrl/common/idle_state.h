/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node as the planner would find it if no job were on it. */

#ifndef SRES_SRESCTRL_COMMON_IDLE_STATE_H
#define SRES_SRESCTRL_COMMON_IDLE_STATE_H

#include "src/resctrl/plan/state.h"

/* The state points to the hardware. Free it after a failure too. */
extern int sres_idle_state_read(const char *root,
				const sres_hardware_t *hardware,
				const sres_settings_t *settings,
				sres_state_t *state, sres_error_t *err);

#endif
