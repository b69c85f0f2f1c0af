/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a node's hardware can do what the configuration says. */

#ifndef SRES_POLICY_CHECK_H
#define SRES_POLICY_CHECK_H

#include "src/resctrl/policy/config.h"

/*
 * settings must come from sres_config_resolve() for this node. Errors and
 * warnings begin with "path:line: ". The warnings are about controls that the
 * hardware lacks, and rules that can never match.
 */
extern int sres_settings_check(const sres_config_t *config,
			       const sres_settings_t *settings,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings, sres_error_t *err);

/* Warns of rules that can never match, and of classes that nobody can get. */
extern void sres_config_check_rules(const sres_config_t *config,
				    sres_notices_t *warnings);

#endif
