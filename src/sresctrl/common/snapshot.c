/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This host's groups and running steps, as far as the caller may read them. */

#include "src/sresctrl/common/snapshot.h"

#include <pwd.h>
#include <sched.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/usage/given.h"
#include "src/resctrl/usage/summary.h"

static void _read_ledger_details(const char *root, sres_snapshot_step_t *step)
{
	const sres_step_record_t *record = step->record;
	char *name = sres_job_name(record->id.node, record->id.job);
	const struct passwd *user = getpwuid(record->uid);
	json_object *asked = json_object_new_object();
	sres_job_t job = { 0 };

	step->user = user ? sres_strdup(user->pw_name) :
			    sres_format("%u", record->uid);
	step->confined = record->confined;

	sres_ledger_read(root, &sres_job_records, name, &job, NULL);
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

extern int sres_snapshot_take(const char *root, sres_snapshot_t *snapshot,
			      sres_error_t *err)
{
	sres_hardware_t *hardware = &snapshot->hardware;
	sres_names_t nodes = { 0 };

	if (sres_hardware_read(root, hardware, err) ||
	    ((hardware->slots || hardware->num_rmids) &&
	     sres_fs_read_groups(root, hardware, &snapshot->groups, err)))
		return -1;
	snapshot->disabled = sres_file_exists("%s" SRES_DISABLED_FILE, root);

	sres_ledger_list(root, &sres_node_records, &nodes, NULL);
	sres_vec_for_each (node, &nodes)
		if (sres_ledger_read(root, &sres_node_records, *node,
				     sres_vec_push(&snapshot->nodes), NULL))
			snapshot->nodes.count--;
	sres_names_free(&nodes);

	sres_live_steps_read(root, &snapshot->live_steps, NULL);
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
			_read_ledger_details(root, step);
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
