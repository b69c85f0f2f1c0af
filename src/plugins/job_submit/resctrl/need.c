/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mem_bw that a job needs: by its option, its class or its name. */

#include "src/plugins/job_submit/resctrl/job_submit.h"

#include <string.h>

static uint64_t _divide_up(uint64_t count, uint64_t by)
{
	return (count + by - 1) / by;
}

static uint64_t _least_nodes(const job_desc_msg_t *job)
{
	return SRES_MAX(sres_given32(job->min_nodes), 1);
}

static uint64_t _tasks_on_node(const job_desc_msg_t *job)
{
	if (sres_given16(job->ntasks_per_node))
		return job->ntasks_per_node;
	return SRES_MAX(
		_divide_up(sres_given32(job->num_tasks), _least_nodes(job)), 1);
}

static unsigned int _gpus_on_node(const job_desc_msg_t *job)
{
	uint64_t by_job = _divide_up(sres_gres_count(job->tres_per_job, "gpu"),
				     _least_nodes(job));
	uint64_t by_task = sres_gres_count(job->tres_per_task, "gpu") *
			   _tasks_on_node(job);
	uint64_t by_node = sres_gres_count(job->tres_per_node, "gpu");

	return SRES_MIN(SRES_MAX(by_node, SRES_MAX(by_job, by_task)),
			UINT16_MAX);
}

static const char *_user(const job_desc_msg_t *job, const sres_site_t *site)
{
	if (sres_request_user(job))
		return sres_request_user(job);
	sres_vec_for_each (user, &site->users)
		if (user->uid == job->user_id)
			return user->name;
	return NULL;
}

/* Slurm keeps these names in lower case. Of a list, the first counts. */
static char *_name(const char *text)
{
	char *name =
		(text && *text) ? sres_strndup(text, strcspn(text, ",")) : NULL;

	xstrtolower(name);
	return name;
}

/* Fills in those that are NULL, from what slurmctld has in memory. */
static void _default_names(uint32_t uid, char *partition, char **account,
			   char **qos)
{
	assoc_mgr_lock_t locks = { .assoc = READ_LOCK,
				   .qos = READ_LOCK,
				   .user = READ_LOCK };
	slurmdb_assoc_rec_t wanted = { .uid = uid,
				       .acct = *account,
				       .partition = partition };
	slurmdb_qos_rec_t wanted_qos = { .name = *qos }, *found_qos = NULL;
	slurmdb_assoc_rec_t *association = NULL;

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(NULL, &wanted, 0, &association, true);
	assoc_mgr_get_default_qos_info(association, &wanted_qos);
	assoc_mgr_fill_in_qos(NULL, &wanted_qos, 0, &found_qos, true);
	if (!*account && association)
		*account = sres_strdup(association->acct);
	if (!*qos && found_qos)
		*qos = sres_strdup(found_qos->name);
	assoc_mgr_unlock(&locks);
}

/* Runs the node's own rules. Sets *class, which is NULL for none. */
static int _choose_class(const job_desc_msg_t *job, const char *chosen,
			 const sres_site_t *site,
			 const sres_partition_t *partition,
			 const sres_class_t **class, sres_error_t *err)
{
	char *account = _name(job->account), *qos = _name(job->qos);
	unsigned int left_to_node = SRES_FACT_EXCLUSIVE | SRES_FACT_GPUS;
	sres_facts_t facts = { .partition = partition->record->name,
			       .user = _user(job, site) };
	sres_choice_t choice;
	int rc;

	_default_names(job->user_id, partition->record->name, &account, &qos);
	facts.account = account;
	facts.qos = qos;
	facts.gpus = facts.gpus_per_socket = _gpus_on_node(job);
	if (xstrchr(job->qos, ','))
		left_to_node |= SRES_FACT_QOS;
	rc = sres_rules_choose(&partition->rules, &partition->settings, &facts,
			       chosen, &choice, err);
	*class = choice.class;
	if (rc &&
	    sres_rules_need(&partition->rules, &facts, chosen, left_to_node)) {
		*class = sres_settings_class(&partition->settings, chosen);
		rc = 0;
	}
	free(account);
	free(qos);
	return rc;
}

static uint64_t _units(sres_amount_t amount, uint64_t node_count)
{
	if (amount.unit == SRES_UNIT_PERCENT)
		return _divide_up(amount.value * node_count,
				  SRES_PERCENT_WHOLE);
	return _divide_up(amount.value, SRES_GRES_BYTES_PER_SECOND);
}

static uint64_t _learned_units(const job_desc_msg_t *job,
			       const sres_site_t *site)
{
	uint64_t for_cpu =
		sres_learned_find(&site->learned, job->user_id, job->name);
	uint64_t cpus = SRES_MAX(sres_given16(job->cpus_per_task), 1) *
			_tasks_on_node(job);

	return SRES_MIN(for_cpu / SRES_GRES_BYTES_PER_SECOND, UINT32_MAX) *
	       SRES_MIN(cpus, UINT32_MAX);
}

extern int sres_need_find(const job_desc_msg_t *job,
			  const sres_option_t *option, const sres_site_t *site,
			  const sres_partitions_t *partitions,
			  sres_need_t *need, sres_error_t *err)
{
	const char *chosen = option->class;
	bool has_classes =
		site->config && (*chosen || site->classes_have_needs);
	bool given = option->need_bandwidth.unit;
	size_t refusals = 0;

	*need = (sres_need_t) {
		.count = _units(option->need_bandwidth, partitions->count),
		.declared = option->need_bandwidth.value,
	};
	for (size_t i = 0; has_classes && (i < partitions->each.count); i++) {
		const sres_class_t *class;

		if (_choose_class(job, chosen, site, partitions->each.at[i],
				  &class, err))
			refusals++;
		if (!class || !class->need_bandwidth.unit)
			continue;
		given = true;
		need->declared |= *chosen && class->need_bandwidth.value;
		need->count =
			SRES_MAX(need->count, _units(class->need_bandwidth,
						     partitions->count));
	}
	if (refusals && (refusals == partitions->each.count) &&
	    !partitions->uncertain)
		return -1;
	if (!given)
		need->count = _learned_units(job, site);
	return 0;
}
