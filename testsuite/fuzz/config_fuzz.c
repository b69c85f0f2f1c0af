/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fuzzes resctrl.yaml, and the use of whatever is accepted. */

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/rules.h"
#include "testsuite/fuzz/fuzz.h"

static bool _in_hosts(const char *hostlist, const char *node)
{
	return strstr(hostlist, node);
}

/* A class that a job gets must be among those that its node has prepared. */
static void _choose(const sres_rules_t *rules, const sres_settings_t *settings,
		    const char *chosen)
{
	sres_facts_t facts = { "p", "a", "q", "u", 0, 0, false };
	sres_choice_t choice;
	sres_error_t err;

	for (; facts.gpus < 3; facts.gpus_per_socket = ++facts.gpus) {
		if (sres_rules_choose(rules, settings, &facts, chosen, &choice,
				      &err))
			fuzz_check_error(&err);
		else if (chosen || choice.rule)
			require(choice.class);
	}
}

extern void fuzz_text(const char *text, size_t size)
{
	sres_notices_t warnings = { 0 };
	sres_settings_t settings;
	sres_rules_t rules;
	sres_error_t err;
	sres_config_t *config =
		sres_config_parse(text, size, "f", &warnings, &err);

	if (config) {
		sres_config_resolve(config, "n", _in_hosts, &settings, &rules);
		require(settings.sample_seconds);
		if (sres_settings_check(config, &settings, fuzz_hardware(),
					&warnings, &err))
			fuzz_check_error(&err);
		_choose(&rules, &settings, NULL);
		_choose(&rules, &settings, "a");
		sres_settings_free(&settings);
		sres_fields_free(sres_rules_fields, &rules);
	} else {
		fuzz_check_error(&err);
		require(sres_starts_with(err.text, "f:"));
	}
	sres_config_free(config);
	sres_notices_free(&warnings);
}
