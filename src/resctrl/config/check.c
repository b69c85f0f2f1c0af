/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a node's hardware can do what the configuration says. */

#include "src/resctrl/config/config.h"

#include <errno.h>

#include "src/resctrl/kernel/schemata.h"

/* The most warnings about rules that can never match. */
#define MAX_WARNINGS 32

typedef struct {
	const sres_config_t *config;
	const sres_settings_t *settings;
	const sres_hardware_t *hardware;
	sres_names_t warned; /* missing controls that have had a warning */
	sres_notices_t *warnings;
	sres_error_t *err;
} checker_t;

static int _fail_at(checker_t *checker, int line, const char *key)
{
	return sres_fail_within(checker->err, "%s:%d: %s",
				checker->config->path, line, key);
}

/* Warns once for each missing control, at the first line that needs it. */
static void _warn_missing(checker_t *checker, int line, const char *control,
			  const char *ignored)
{
	if (!checker->hardware->resources.count) {
		control = "resctrl controls";
		ignored = "limits";
	}
	if (sres_names_has(&checker->warned, control))
		return;
	sres_names_add(&checker->warned, control);
	sres_notice(checker->warnings, SRES_NOTICE_WARNING,
		    "%s:%d: this node has no %s, so such %s are left out here",
		    checker->config->path, line, control, ignored);
}

static int _check_cache(checker_t *checker, sres_amount_t amount, int line,
			const char *key, sres_rounding_t rounding)
{
	const sres_resource_t *l3 = sres_hardware_l3(checker->hardware);

	if (!amount.unit || !line)
		return 0;
	if (!l3) {
		_warn_missing(checker, line, "L3 cache control", "limits");
		return 0;
	}
	if (amount.unit == SRES_UNIT_FAIR)
		return 0;
	sres_vec_for_each (domain, &l3->domains) {
		int ways = sres_limit_ways(amount, l3, domain, rounding);
		int all = sres_ways_count(l3->full_mask);

		if (ways < 0) {
			sres_fail(
				checker->err, EINVAL,
				"the size of this node's L3 is unknown, so %s cannot be converted; write ways or percent",
				sres_amount_word(amount).text);
			return _fail_at(checker, line, key);
		}
		if (ways > all)
			sres_notice(
				checker->warnings, SRES_NOTICE_WARNING,
				"%s:%d: %s: %s is more than a whole L3 of this node, which has %s",
				checker->config->path, line, key,
				sres_amount_word(amount).text,
				sres_ways_word(all).text);
	}
	return 0;
}

static int _check_bandwidth(checker_t *checker,
			    const sres_config_class_t *class)
{
	const sres_resource_t *mb = sres_hardware_mb(checker->hardware);
	sres_amount_t amount = class->class.limits.max_bandwidth;
	uint64_t value;

	if (!amount.unit)
		return 0;
	if (!mb)
		_warn_missing(checker, sres_class_line(class, "max_bandwidth"),
			      "memory bandwidth control", "limits");
	else if (!checker->settings->measure_bandwidth &&
		 sres_limit_bandwidth(amount, mb,
				      checker->settings->domain_bandwidth,
				      &value, checker->err))
		return _fail_at(checker,
				sres_class_line(class, "max_bandwidth"),
				"max_bandwidth");
	return 0;
}

/* Administrators who are used to Intel's percentages write 100 for no limit. */
static void _warn_if_100_is_not_percent(checker_t *checker,
					const sres_config_class_t *class)
{
	const sres_resource_t *mb = sres_hardware_mb(checker->hardware);
	uint64_t *values;

	if (!mb || (mb->unit == SRES_BANDWIDTH_PERCENT))
		return;
	values = sres_schemata_new(checker->hardware);
	sres_schemata_read(checker->hardware, class->class.schemata, values);
	sres_vec_for_each (slot, &checker->hardware->mb)
		if (values[slot->number] == 100)
			sres_notice(
				checker->warnings, SRES_NOTICE_WARNING,
				"%s:%d: schemata: MB is no percentage on this node: 100 means %s",
				checker->config->path,
				sres_class_line(class, "schemata"),
				sres_amount_word(sres_bandwidth_amount(mb, 100))
					.text);
	free(values);
}

static int _check_schemata(checker_t *checker, const sres_config_class_t *class)
{
	sres_names_t lacking = { 0 };
	int rc;

	if (!class->class.schemata)
		return 0;
	rc = sres_schemata_check(checker->hardware, class->class.schemata,
				 &lacking, checker->err);
	sres_vec_for_each (what, &lacking)
		_warn_missing(checker, sres_class_line(class, "schemata"),
			      *what, "values");
	sres_names_free(&lacking);
	if (rc)
		return _fail_at(checker, sres_class_line(class, "schemata"),
				"schemata");
	_warn_if_100_is_not_percent(checker, class);
	return 0;
}

static int _check_class(checker_t *checker, const sres_config_class_t *class)
{
	const sres_limits_t *limits = &class->class.limits;

	if (_check_cache(checker, limits->private_cache,
			 sres_class_line(class, "private_cache"),
			 "private_cache", SRES_ROUND_UP) ||
	    _check_cache(checker, limits->max_cache,
			 sres_class_line(class, "max_cache"), "max_cache",
			 SRES_ROUND_DOWN) ||
	    _check_bandwidth(checker, class))
		return -1;
	return _check_schemata(checker, class);
}

static int _check_enough_control_groups(checker_t *checker)
{
	const sres_hardware_t *hardware = checker->hardware;
	int needed = 0, line = 0;

	sres_vec_for_each (class, &checker->settings->classes)
		if (sres_class_has_standing_group(class, hardware) &&
		    (needed++ == hardware->control_groups))
			line = sres_config_class(checker->config, class->name)
				       ->line;
	if (!line)
		return 0;
	sres_fail(
		checker->err, ENOSPC,
		"%d classes on this node are pooled or have a ceiling, and each needs one of its %d control groups; merge some, or keep them off it with \"nodes\"",
		needed, hardware->control_groups);
	return _fail_at(checker, line, "classes");
}

/* Returns the first earlier rule that matches all jobs of this one, or NULL. */
static const sres_rule_t *_covering_rule(const sres_config_t *config,
					 const sres_rule_t *rule)
{
	for (const sres_rule_t *each = config->rules.at; each < rule; each++)
		if (sres_condition_covers(&each->when, &rule->when))
			return each;
	return NULL;
}

extern void sres_config_check_rules(const sres_config_t *config,
				    sres_notices_t *warnings)
{
	bool has_rule[SRES_CONFIG_MAX_CLASSES] = { false };
	int warned = 0;

	sres_vec_for_each (rule, &config->rules) {
		const sres_rule_t *earlier =
			(warned < MAX_WARNINGS) ? _covering_rule(config, rule) :
						  NULL;

		has_rule[sres_config_class(config, rule->class) -
			 config->classes.at] = true;
		if (!earlier)
			continue;
		warned++;
		sres_notice(
			warnings, SRES_NOTICE_WARNING,
			"%s:%u: this rule can never match: the one on line %u takes all its jobs",
			config->path, rule->line, earlier->line);
	}
	for (size_t i = 0; i < config->classes.count; i++) {
		const sres_config_class_t *class = &config->classes.at[i];

		if (!has_rule[i] && !class->selectable)
			sres_notice(
				warnings, SRES_NOTICE_WARNING,
				"%s:%d: no job can get the class %s: no rule names it, and it has no \"allow\"",
				config->path, class->line, class->class.name);
	}
}

extern int sres_settings_check_figures(const sres_config_t *config,
				       const sres_settings_t *settings,
				       const sres_hardware_t *hardware,
				       sres_error_t *err)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	uint64_t value;

	sres_vec_for_each (class, &settings->classes)
		if (mb && sres_limit_bandwidth(class->limits.max_bandwidth, mb,
					       settings->domain_bandwidth,
					       &value, NULL))
			return sres_fail(
				err, EAGAIN,
				"%s:%d: max_bandwidth: %s waits until this node has measured its bandwidth, which it does when it is idle; or set domain_bandwidth",
				config->path,
				sres_class_line(
					sres_config_class(config, class->name),
					"max_bandwidth"),
				sres_amount_word(class->limits.max_bandwidth)
					.text);
	return 0;
}

extern int sres_settings_check(const sres_config_t *config,
			       const sres_settings_t *settings,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings, sres_error_t *err)
{
	checker_t checker = {
		config, settings, hardware, { 0 }, warnings, err
	};
	sres_error_t waiting;
	int rc;

	sres_config_check_rules(config, warnings);
	if (settings->mode == SRES_MODE_OFF)
		return 0;
	rc = _check_cache(&checker, settings->max_private_cache,
			  sres_settings_line(settings, "max_private_cache"),
			  "max_private_cache", SRES_ROUND_DOWN) ||
	     _check_cache(&checker, settings->min_shared_cache,
			  sres_settings_line(settings, "min_shared_cache"),
			  "min_shared_cache", SRES_ROUND_UP);
	sres_vec_for_each (class, &settings->classes)
		rc = rc || _check_class(&checker,
					sres_config_class(config, class->name));
	rc = rc || _check_enough_control_groups(&checker);
	if (!rc &&
	    sres_settings_check_figures(config, settings, hardware, &waiting))
		sres_notice(warnings, SRES_NOTICE_WARNING, "%s", waiting.text);
	sres_names_free(&checker.warned);
	return rc ? -1 : 0;
}
