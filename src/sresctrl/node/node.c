/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node as the commands see it: its file, its groups and its steps. */

#include "src/sresctrl/node/node.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/file.h"

/* A node's name and its resctrl.yaml, found as slurmd finds them. */

/* A configless slurmd links the files that it has fetched here. */
#define CONFIGLESS_DIR "/run/slurm/conf"

extern char *sres_node_name(const sres_args_t *args)
{
	const char *name = sres_flag(args, "node");
	char host[HOST_NAME_MAX + 1] = "localhost", *copied_host = NULL, *node;

	if (!name && !*sres_prefix())
		name = getenv("SLURMD_NODENAME");
	if (name && *name)
		return sres_strdup(name);
	if (*sres_prefix())
		copied_host = sres_file_read(NULL, "/proc/sys/kernel/hostname");
	if (!copied_host)
		gethostname(host, sizeof(host) - 1);
	name = copied_host ? copied_host : host;
	node = sres_strndup(name, strcspn(name, "."));
	free(copied_host);
	return node;
}

/* The directory of slurm.conf; NULL where that is just Slurm's sysconfdir. */
static char *_slurm_conf_dir(void)
{
	const char *conf = *sres_prefix() ? NULL : getenv("SLURM_CONF");

	if (conf && *conf) {
		const char *slash = strrchr(conf, '/');

		return slash ? sres_strndup(conf, slash - conf) :
			       sres_strdup(".");
	}
	if (sres_file_exists(SRES_SLURM_SYSCONFDIR "/slurm.conf"))
		return NULL;
	return sres_strdup(CONFIGLESS_DIR);
}

/* Looks beside slurm.conf, and then in Slurm's sysconfdir. */
static sres_config_t *_find_and_load(sres_notices_t *warnings,
				     sres_error_t *err)
{
	char *dirs[] = { _slurm_conf_dir(), SRES_SLURM_SYSCONFDIR };
	sres_error_t problem = { .code = ENOENT };
	sres_config_t *file = NULL;

	for (size_t i = dirs[0] ? 0 : 1; i < SRES_COUNT(dirs); i++) {
		char *path = sres_path("%s/" SRES_CONFIG_NAME, dirs[i]);

		if (!file && (problem.code == ENOENT))
			file = sres_config_load(path, warnings, &problem);
		free(path);
	}
	free(dirs[0]);
	if (file || (problem.code == ENOENT))
		return file ? file : sres_config_default();
	sres_fail(err, problem.code, "%s", problem.text);
	return NULL;
}

extern int sres_node_config_load(const sres_args_t *args, const char *path,
				 sres_node_config_t *config,
				 sres_notices_t *warnings, sres_error_t *err)
{
	char *node;

	*config = (sres_node_config_t) { 0 };
	config->file = path ? sres_config_load(path, warnings, err) :
			      _find_and_load(warnings, err);
	if (!config->file)
		return -1;
	node = sres_node_name(args);
	sres_config_resolve(config->file, node, sres_in_hosts,
			    &config->settings, &config->rules);
	free(node);
	return 0;
}

extern void sres_node_config_free(sres_node_config_t *config)
{
	sres_config_free(config->file);
	sres_settings_free(&config->settings);
	sres_fields_free(sres_rules_fields, &config->rules);
	config->file = NULL;
}

extern bool sres_node_owns_group(const sres_settings_t *settings,
				 const char *group)
{
	sres_vec_for_each (class, &settings->classes)
		if (sres_equal(class->directory, group))
			return true;
	return sres_group_name_is_ours(group);
}

extern const sres_domains_t *sres_l3_domains(const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	if (l3)
		return &l3->domains;
	return (mb && !hardware->monitored.count) ? &mb->domains :
						    &hardware->monitored;
}

/* This node as the planner would find it if no job were on it. */

/* Drops our groups from the state, and returns reserved ways to the root. */
static void _remove_our_groups(sres_state_t *state, bool reserved)
{
	sres_groups_t *groups = &state->groups;

	for (size_t i = groups->count; i-- > 1;) {
		sres_group_t *group = &groups->at[i];

		if (!sres_node_owns_group(state->nodes.at, group->name))
			continue;
		reserved |=
			sres_starts_with(group->name, SRES_TEMPORARY_PREFIX);
		sres_group_free(group);
		sres_vec_remove(groups, i);
	}
	sres_vec_for_each (cache, &state->hardware->resources)
		for (size_t d = 0; d < cache->domains.count; d++)
			if (reserved && sres_resource_is_l3(cache))
				groups->at->values[cache->first_slot + d] =
					cache->full_mask;
}

static bool _root_is_saved(void)
{
	return sres_ledger_has(&sres_saved_root_records, SRES_SAVED_ROOT);
}

extern int sres_idle_state_read(const sres_hardware_t *hardware,
				const sres_settings_t *settings,
				sres_state_t *state, sres_error_t *err)
{
	bool saved_before = _root_is_saved();

	*state = (sres_state_t) { .hardware = hardware };
	sres_state_set_settings(state, settings);
	if (!hardware->slots) {
		sres_group_t *group = sres_vec_push(&state->groups);

		group->name = sres_strdup("");
		group->values = sres_schemata_new(hardware);
		return 0;
	}
	if (sres_bitset_empty(&hardware->cpus))
		return sres_fail(
			err, ENOENT,
			"cannot tell which CPUs share a cache: %s/sys/devices/system/cpu lacks \"online\"",
			sres_prefix());
	if (sres_fs_read_groups(hardware, &state->groups, err))
		return -1;
	_remove_our_groups(state, saved_before || _root_is_saved());
	return 0;
}

/* This host's groups and running steps, as far as the caller may read them. */

static void _read_ledger_details(sres_snapshot_step_t *step)
{
	const sres_step_record_t *record = step->record;
	char *name = sres_job_name(record->id.node, record->id.job);
	const struct passwd *user = getpwuid(record->uid);
	json_object *asked = json_object_new_object();
	sres_job_t job = { 0 };

	step->user = user ? sres_strdup(user->pw_name) :
			    sres_format("%u", record->uid);
	step->confined = record->confined;

	sres_ledger_read(&sres_job_records, name, &job, NULL);
	sres_vec_for_each (claim, &job.claims) {
		if ((claim->scope != SRES_SCOPE_CLASS) ||
		    !sres_equal(claim->class.name, record->class))
			continue;
		step->confined |= claim->confined;
		sres_given_put_class(asked, &claim->class);
	}
	sres_json_put_string(asked, "job", record->job_asked);
	sres_json_put_string(asked, "step", record->step_asked);
	step->asked = sres_summary_asked(asked);
	if (step->confined)
		sres_bitset_or(&step->cpus, &record->cpus);

	sres_fields_free(sres_job_fields, &job);
	json_object_put(asked);
	free(name);
}

/* Any user may ask the kernel where the threads of a group can run. */
static void _read_affinity(sres_snapshot_step_t *step)
{
	size_t size = CPU_ALLOC_SIZE(SRES_BITSET_LIMIT);
	cpu_set_t *one = sres_alloc(1, size), *all = sres_alloc(1, size);
	sres_names_t threads = { 0 };
	uint64_t id;

	sres_fs_list_threads(step->monitor, &threads, NULL);
	sres_vec_for_each (thread, &threads)
		if (sres_parse_u64(*thread, 10, &id) &&
		    !sched_getaffinity((pid_t) id, size, one))
			CPU_OR_S(size, all, all, one);
	for (int cpu = 0; cpu < SRES_BITSET_LIMIT; cpu++)
		if (CPU_ISSET_S(cpu, size, all))
			sres_bitset_add(&step->cpus, cpu);
	sres_names_free(&threads);
	free(one);
	free(all);
}

static json_object *_limits_in_force(const sres_snapshot_t *snapshot,
				     const sres_snapshot_step_t *step)
{
	const sres_hardware_t *hardware = &snapshot->hardware;
	sres_bitset_t private_slots = { 0 };
	json_object *given;
	uint64_t *values;

	if (!step->group || !hardware->slots)
		return NULL;
	values = sres_schemata_copy(hardware, step->group->values);
	sres_vec_for_each (resource, &hardware->resources) {
		for (size_t i = 0; i < resource->domains.count; i++) {
			size_t slot = resource->first_slot + i;

			if (!sres_snapshot_step_uses(step,
						     &resource->domains.at[i]))
				values[slot] = SRES_UNSET;
			else if (sres_resource_is_l3(resource) &&
				 sres_snapshot_ways_private(snapshot,
							    step->group, slot))
				sres_bitset_add(&private_slots, (int) slot);
		}
	}
	given = sres_given_json(hardware, values, &step->cpus, &private_slots,
				&step->record->whole_domains);
	sres_bitset_free(&private_slots);
	free(values);
	return given;
}

static json_object *_limits_observed(const sres_hardware_t *hardware,
				     const sres_step_record_t *record)
{
	json_object *given;
	uint64_t *values;

	if (!record->would_get || !hardware->slots)
		return NULL;
	values = sres_schemata_new(hardware);
	sres_schemata_read(hardware, record->would_get, values);
	given = sres_given_json(hardware, values, &record->cpus,
				&record->would_be_private,
				&record->whole_domains);
	free(values);
	return given;
}

extern int sres_snapshot_take(sres_snapshot_t *snapshot, sres_error_t *err)
{
	sres_hardware_t *hardware = &snapshot->hardware;
	sres_names_t nodes = { 0 };

	if (sres_hardware_read(hardware, err) ||
	    ((hardware->slots || hardware->num_rmids) &&
	     sres_fs_read_groups(hardware, &snapshot->groups, err)))
		return -1;
	snapshot->disabled = sres_file_exists(SRES_DISABLED_FILE);

	sres_ledger_list(&sres_node_records, &nodes, NULL);
	sres_vec_for_each (node, &nodes)
		if (sres_ledger_read(&sres_node_records, *node,
				     sres_vec_push(&snapshot->nodes), NULL))
			snapshot->nodes.count--;
	sres_names_free(&nodes);

	sres_live_steps_read(&snapshot->live_steps);
	sres_vec_for_each (live, &snapshot->live_steps) {
		sres_snapshot_step_t *step;

		if (!live->monitor && (!live->readable || live->record.idle))
			continue;
		step = sres_vec_push(&snapshot->steps);
		step->record = &live->record;
		step->monitor = live->monitor;
		step->group = sres_groups_find(&snapshot->groups,
					       live->record.control);
		if (live->readable)
			_read_ledger_details(step);
		else
			_read_affinity(step);
		step->given = _limits_in_force(snapshot, step);
		step->would_get = _limits_observed(hardware, step->record);
	}
	return 0;
}

extern void sres_snapshot_free(sres_snapshot_t *snapshot)
{
	sres_vec_for_each (step, &snapshot->steps) {
		free(step->user);
		free(step->asked);
		sres_bitset_free(&step->cpus);
		json_object_put(step->given);
		json_object_put(step->would_get);
	}
	sres_vec_for_each (node, &snapshot->nodes)
		sres_settings_free(node);
	sres_vec_free(&snapshot->steps);
	sres_vec_free(&snapshot->nodes);
	sres_live_steps_free(&snapshot->live_steps);
	sres_groups_free(&snapshot->groups);
	sres_hardware_free(&snapshot->hardware);
}

extern uint64_t sres_snapshot_domain_bandwidth(const sres_snapshot_t *snapshot)
{
	return snapshot->nodes.count ? snapshot->nodes.at->domain_bandwidth : 0;
}

extern bool sres_snapshot_step_uses(const sres_snapshot_step_t *step,
				    const sres_domain_t *domain)
{
	return sres_bitset_empty(&step->cpus) ||
	       sres_bitset_overlap(&step->cpus, &domain->cpus);
}

extern bool sres_snapshot_ways_private(const sres_snapshot_t *snapshot,
				       const sres_group_t *group, size_t slot)
{
	return sres_ways_look_private(group->values[slot],
				      snapshot->groups.at[0].values[slot]);
}

/* What a step would have got in observe mode, and whether it used more. */

static uint64_t _used(json_object *domains, json_object *limit, const char *key)
{
	sres_json_for_each (domain, domains)
		if (sres_figure_get(domain, "id") ==
		    sres_figure_get(limit, "domain"))
			return sres_figure_get(domain, key);
	return SRES_UNKNOWN;
}

static bool _exceeds(uint64_t used, uint64_t most, bool *unknown)
{
	if ((used != SRES_UNKNOWN) && (most != SRES_UNKNOWN))
		return used > most;
	*unknown = true;
	return false;
}

static const char *_used_more(json_object *given, json_object *domains,
			      uint64_t domain_bandwidth)
{
	bool cache = false, bandwidth = false, unknown = false;

	sres_json_for_each (limit, sres_json_array(given, "cache"))
		if (!sres_json_get_bool(limit, "whole", NULL))
			cache |= _exceeds(
				_used(domains, limit, "cache_peak_bytes"),
				sres_figure_get(limit, "bytes"), &unknown);
	sres_json_for_each (limit, sres_json_array(given, "bandwidth")) {
		uint64_t most = sres_figure_get(limit, "bytes_per_second");

		if ((most == SRES_UNKNOWN) && domain_bandwidth &&
		    (domain_bandwidth != SRES_UNKNOWN))
			most = domain_bandwidth *
			       sres_figure_get(limit, "percent") / 100;
		bandwidth |= _exceeds(
			_used(domains, limit, "memory_peak_bytes_per_second"),
			most, &unknown);
	}
	if (cache)
		return bandwidth ? "both" : "cache";
	if (bandwidth)
		return "bandwidth";
	return unknown ? "unknown" : "no";
}

extern void sres_observed_put(json_object *row, json_object *given,
			      json_object *domains, uint64_t domain_bandwidth)
{
	char *text = sres_given_text(given);

	if (!sres_equal(text, "none")) {
		sres_json_put_string(row, "would_get", text);
		sres_json_put_string(
			row, "used_more",
			_used_more(given, domains, domain_bandwidth));
	}
	free(text);
}
