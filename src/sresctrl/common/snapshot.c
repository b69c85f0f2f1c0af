/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live steps of this host, as far as the caller may know them. */

#include "src/sresctrl/common/snapshot.h"

#include <pwd.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/runtime/host.h"
#include "src/resctrl/runtime/records.h"
#include "src/resctrl/usage/given.h"
#include "src/resctrl/usage/summary.h"

/* The one with that name, which is added if need be. */
static sres_live_step_t *_step(sres_snapshot_t *snapshot, const char *node,
			       uint32_t job_id, const char *name)
{
	sres_live_step_t *step;

	sres_vec_for_each (known, &snapshot->steps)
		if ((known->job_id == job_id) &&
		    sres_equal(known->name, name) &&
		    sres_equal(known->node, node))
			return known;
	step = sres_vec_push(&snapshot->steps);
	step->node = sres_strdup(node);
	step->job_id = job_id;
	step->name = sres_strdup(name);
	return step;
}

static void _add_monitors(const char *root, sres_snapshot_t *snapshot,
			  const sres_group_t *group)
{
	sres_names_t monitors = { 0 };

	/* The group may have gone since it was listed. */
	sres_fs_list_monitors(root, group->name, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		sres_live_step_t *step;
		char *node, *name;
		uint32_t job_id;

		if (!sres_monitor_name_parse(*monitor, &node, &job_id, &name))
			continue;
		step = _step(snapshot, node, job_id, name);
		step->group = group;
		free(step->directory);
		step->directory = sres_group_path(root, group->name, *monitor);
		free(node);
		free(name);
	}
	sres_names_free(&monitors);
}

static void _add_claim(sres_live_step_t *step, json_object *asked)
{
	sres_job_t job = { 0 };

	if (!sres_job_peek(step->node, step->job_id, &job))
		return;
	sres_vec_for_each (claim, &job.claims) {
		const sres_claim_t *top = sres_job_class_claim(&job, claim);

		if (!sres_claim_has_step(claim, step->name))
			continue;
		step->confined =
			top->confined && !sres_bitset_empty(&step->cpus);
		sres_given_put_asked(asked, "class", &top->class.limits);
	}
	sres_job_free(&job);
}

static void _add_record(sres_snapshot_t *snapshot, json_object *record)
{
	bool ok = true;
	const char *node = sres_json_get_string(record, "node", &ok);
	const char *name = sres_json_get_string(record, "step", &ok);
	const char *control = sres_json_get_string(record, "control", NULL);
	uint32_t job_id = (uint32_t) sres_json_get_u64(record, "job", &ok);
	uid_t uid = (uid_t) sres_json_get_u64(record, "uid", &ok);
	const struct passwd *user;
	sres_live_step_t *step;
	json_object *asked;

	if (!ok || sres_json_get_bool(record, "idle", NULL))
		return;
	step = _step(snapshot, node, job_id, name);
	if (step->user)
		return;
	user = getpwuid(uid);
	step->user = user ? sres_strdup(user->pw_name) :
			    sres_format("%u", (unsigned) uid);
	step->class = sres_strdup(sres_json_get_string(record, "class", NULL));
	sres_json_get_bitset(record, "cpus", &step->cpus, NULL);
	if (!step->group && control)
		step->group = sres_groups_find(&snapshot->groups, control);

	asked = json_object_new_object();
	_add_claim(step, asked);
	sres_json_put_string(asked, "job",
			     sres_json_get_string(record, "job_asked", NULL));
	sres_json_put_string(asked, "step",
			     sres_json_get_string(record, "step_asked", NULL));
	step->asked = sres_summary_asked(asked);
	json_object_put(asked);
}

static void _add_node(sres_snapshot_t *snapshot, json_object *record)
{
	sres_policy_t policy = { 0 };

	if (!sres_policy_decode(record, &policy))
		return;
	*sres_vec_push(&snapshot->nodes) = (sres_live_node_t) {
		.name = sres_strdup(policy.node),
		.mode = sres_mode_name(policy.mode),
		.config_path = sres_strdup(policy.config_path),
		.config_hash = sres_strdup(policy.config_hash),
	};
	sres_policy_free(&policy);
}

/* Passes over the records that the caller may not read. */
static void _read_records(sres_snapshot_t *snapshot, const char *kind,
			  void (*add)(sres_snapshot_t *snapshot,
				      json_object *record))
{
	sres_names_t names = { 0 };

	sres_ledger_list(kind, &names, NULL);
	sres_vec_for_each (name, &names) {
		json_object *record = sres_ledger_read(kind, *name, NULL);

		if (record)
			add(snapshot, record);
		json_object_put(record);
	}
	sres_names_free(&names);
}

static int _order(const void *first, const void *second)
{
	const sres_live_step_t *a = first, *b = second;
	int by_name = strverscmp(a->name, b->name);

	if (a->job_id != b->job_id)
		return (a->job_id < b->job_id) ? -1 : 1;
	return by_name ? by_name : strverscmp(a->node, b->node);
}

extern int sres_snapshot_take(const char *root, sres_snapshot_t *snapshot,
			      sres_error_t *err)
{
	sres_hardware_t *hardware = &snapshot->hardware;

	if (sres_hardware_read(root, hardware, err) ||
	    ((hardware->slots || hardware->num_rmids) &&
	     sres_fs_read_groups(root, hardware, &snapshot->groups, err)))
		return -1;
	sres_vec_for_each (group, &snapshot->groups)
		_add_monitors(root, snapshot, group);
	snapshot->disabled = sres_file_exists("%s" SRES_DISABLED_FILE, root);
	if (!*root) {
		_read_records(snapshot, SRES_RECORD_NODE, _add_node);
		_read_records(snapshot, SRES_RECORD_STEP, _add_record);
	}
	if (snapshot->steps.count)
		qsort(snapshot->steps.at, snapshot->steps.count,
		      sizeof(*snapshot->steps.at), _order);
	return 0;
}

extern void sres_snapshot_free(sres_snapshot_t *snapshot)
{
	sres_vec_for_each (step, &snapshot->steps) {
		free(step->node);
		free(step->name);
		free(step->directory);
		free(step->user);
		free(step->class);
		free(step->asked);
		sres_bitset_free(&step->cpus);
	}
	sres_vec_for_each (node, &snapshot->nodes) {
		free(node->name);
		free(node->config_path);
		free(node->config_hash);
	}
	sres_vec_free(&snapshot->steps);
	sres_vec_free(&snapshot->nodes);
	sres_groups_free(&snapshot->groups);
	sres_hardware_free(&snapshot->hardware);
}

extern bool sres_snapshot_step_uses(const sres_live_step_t *step,
				    const sres_domain_t *domain)
{
	return !step->confined ||
	       sres_bitset_overlap(&step->cpus, &domain->cpus);
}

extern bool sres_snapshot_private(const sres_snapshot_t *snapshot,
				  const sres_group_t *group, size_t slot)
{
	return group->values[slot] &&
	       !(group->values[slot] & snapshot->groups.at[0].values[slot]);
}

extern json_object *sres_snapshot_given(const sres_snapshot_t *snapshot,
					const sres_live_step_t *step)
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
				 sres_snapshot_private(snapshot, step->group,
						       slot))
				sres_bitset_add(&private_slots, (int) slot);
		}
	}
	given = sres_given_json(hardware, values, &private_slots);
	sres_bitset_free(&private_slots);
	free(values);
	return given;
}
