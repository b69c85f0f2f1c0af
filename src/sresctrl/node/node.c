/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node as the commands see it: its file, its groups and its steps. */

#include "src/sresctrl/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/schedule/gres.h"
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

extern int sres_node_hardware_read(sres_node_config_t *config,
				   sres_hardware_t *hardware, sres_error_t *err)
{
	if (sres_hardware_read(hardware, err))
		return -1;
	sres_settings_derive_bandwidth(&config->settings, hardware);
	config->has_domain_bandwidth = config->settings.domain_bandwidth;
	config->has_memory_bandwidth = config->settings.memory_bandwidth;
	sres_measured_apply(&config->settings, hardware);
	return 0;
}

extern void sres_node_config_free(sres_node_config_t *config)
{
	sres_config_free(config->file);
	sres_settings_free(&config->settings);
	sres_fields_free(sres_rules_fields, &config->rules);
	config->file = NULL;
}

static int _count_mem_bw(const sres_settings_t *settings,
			 const sres_hardware_t *hardware, uint64_t *count,
			 sres_error_t *err)
{
	uint64_t total =
		settings->memory_bandwidth * hardware->memory_domains.count;
	uint64_t links =
		settings->domain_bandwidth * sres_l3_domains(hardware)->count;

	if (!hardware->memory_domains.count)
		return sres_fail(
			err, ENODEV,
			"the memory domains of this node are unknown; \"sresctrl info\" says why");
	if (hardware->links_saturate && links)
		total = SRES_MIN(total, links);
	if (!(*count = sres_gres_of_node(total)))
		return sres_fail(
			err, ENODATA,
			"the memory bandwidth of this node is unknown: it has not measured it, and resctrl.yaml has no memory_bandwidth");
	return 0;
}

extern int sres_node_count_mem_bw(const sres_args_t *args, uint64_t *count,
				  sres_error_t *err)
{
	sres_node_config_t config = { 0 };
	sres_hardware_t hardware = { 0 };
	int rc = sres_node_config_load(args, NULL, &config, NULL, err);

	if (!rc)
		rc = sres_node_hardware_read(&config, &hardware, err);
	if (!rc)
		rc = _count_mem_bw(&config.settings, &hardware, count, err);
	sres_hardware_free(&hardware);
	sres_node_config_free(&config);
	return rc;
}

/* It cannot be loaded here, since it needs slurmd's symbols. */
extern bool sres_task_plugin_is_foreign(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	off_t size = (fd < 0) ? 0 : lseek(fd, 0, SEEK_END);
	void *bytes = (size > 0) ?
			      mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) :
			      MAP_FAILED;
	bool foreign;

	sres_close(&fd);
	if (bytes == MAP_FAILED)
		return false;
	foreign = !memmem(bytes, size, SRES_LIVE_SYMBOL,
			  strlen(SRES_LIVE_SYMBOL));
	munmap(bytes, size);
	return foreign;
}

extern bool sres_node_owns_group(const sres_settings_t *settings,
				 const char *group)
{
	sres_vec_for_each (class, &settings->classes)
		if (sres_equal(class->group_name, group))
			return true;
	return sres_group_name_is_ours(group);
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
	sres_vec_for_each (slot, &state->hardware->l3_halves)
		if (reserved)
			groups->at->values[slot->number] =
				slot->resource->full_mask;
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
	if (!hardware->slots.count) {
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
	sres_asked_t asked = { .job = record->job_asked,
			       .step = record->step_asked };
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
		sres_asked_set_class(&asked, &claim->class);
	}
	step->asked = sres_asked_text(&asked);
	if (step->confined)
		sres_bitset_or(&step->cpus, &record->cpus);

	sres_fields_free(sres_job_fields, &job);
	sres_asked_set_class(&asked, NULL);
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

static sres_given_t *_limits_in_force(const sres_snapshot_t *snapshot,
				      const sres_snapshot_step_t *step)
{
	const sres_hardware_t *hardware = &snapshot->hardware;
	sres_bitset_t private_slots = { 0 };
	sres_given_t *given;
	uint64_t *values;

	if (!step->group || !hardware->slots.count)
		return NULL;
	values = sres_schemata_copy(hardware, step->group->values);
	sres_vec_for_each (slot, &hardware->slots) {
		if (!sres_snapshot_step_uses(step, slot->domain))
			values[slot->number] = SRES_UNSET;
		else if (sres_snapshot_ways_private(snapshot, step->group,
						    slot))
			sres_bitset_add(&private_slots, slot->number);
	}
	given = sres_given_make(hardware, values, &step->cpus, &private_slots,
				&step->record->whole_domains);
	sres_bitset_free(&private_slots);
	free(values);
	return given;
}

static sres_given_t *_limits_observed(const sres_hardware_t *hardware,
				      const sres_step_record_t *record)
{
	sres_given_t *given;
	uint64_t *values;

	if (!record->would_get || !hardware->slots.count)
		return NULL;
	values = sres_schemata_new(hardware);
	sres_schemata_read(hardware, record->would_get, values);
	given = sres_given_make(hardware, values, &record->cpus,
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
	    ((hardware->slots.count || hardware->num_rmids) &&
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
		sres_given_free(step->given);
		sres_given_free(step->would_get);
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
				       const sres_group_t *group,
				       const sres_slot_t *slot)
{
	return sres_ways_look_private(
		group->values[slot->number],
		snapshot->groups.at[0].values[slot->number]);
}

/* What a step would have got in observe mode, and whether it used more. */

static sres_counted_t _used(const sres_usage_t *usage, int domain)
{
	sres_vec_for_each (counted, &usage->domains)
		if (counted->id == domain)
			return *counted;
	return (sres_counted_t) { .memory_peak_bytes_per_second = SRES_UNKNOWN,
				  .cache_peak_bytes = SRES_UNKNOWN };
}

static bool _exceeds(uint64_t used, uint64_t most, bool *unknown)
{
	if ((used != SRES_UNKNOWN) && (most != SRES_UNKNOWN))
		return used > most;
	*unknown = true;
	return false;
}

static const char *_used_more(const sres_given_t *given,
			      const sres_usage_t *usage)
{
	uint64_t whole = usage->domain_bandwidth_bytes_per_second;
	bool cache = false, bandwidth = false, unknown = false;

	sres_vec_for_each (limit, &given->cache)
		if (!limit->whole)
			cache |= _exceeds(
				_used(usage, limit->domain).cache_peak_bytes,
				limit->bytes, &unknown);
	sres_vec_for_each (limit, &given->bandwidth) {
		uint64_t most = limit->bytes_per_second;

		if ((most == SRES_UNKNOWN) && whole && (whole != SRES_UNKNOWN))
			most = whole * limit->percent / 100;
		bandwidth |= _exceeds(_used(usage, limit->domain)
					      .memory_peak_bytes_per_second,
				      most, &unknown);
	}
	if (cache)
		return bandwidth ? "both" : "cache";
	if (bandwidth)
		return "bandwidth";
	return unknown ? "unknown" : "no";
}

extern sres_observed_t sres_observe(const sres_given_t *given,
				    const sres_usage_t *usage)
{
	char *text = sres_given_text(given);

	return (sres_observed_t) { text ? _used_more(given, usage) : NULL,
				   text };
}
