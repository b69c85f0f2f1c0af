/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a step gets less than it asked for, or loses it: codes and sentences. */

#include "src/resctrl/plan/message.h"

static const char *const results[] = {
	[SRES_GOT_NO_SUCH_LIMIT] = "given no such limit",
	[SRES_GOT_NO_LIMITS] = "given no limits",
	[SRES_GOT_NO_PRIVATE_WAYS] = "given no private ways",
	[SRES_GOT_FEWER_PRIVATE_WAYS] = "given ",
	[SRES_GOT_FEWER_WAYS] = "given ",
	[SRES_GOT_LESS_BANDWIDTH] = "given ",
	[SRES_GOT_NO_JOB_LIMITS] = "given no limits of the job's own",
	[SRES_GOT_CLASS_LIMITS] = "given the limits of the class",
	[SRES_GOT_JOB_LIMITS] = "given the job's limits",
	[SRES_GOT_OTHER_STEP_LIMITS] = "given the limits of another step",
	[SRES_GOT_SHARED_BUDGET] =
		"the job shares one bandwidth budget with others of its class",
	[SRES_GOT_LEAST_CACHE] =
		"the job gets the least cache, not its fair share",
	[SRES_GOT_SHARED_WAYS_ONLY] =
		"the job loses the ways that jobs in other SNC nodes reserve",
	[SRES_GOT_FOREIGN_OVERLAP] =
		"the private ways are also in the masks of resctrl groups that are not Slurm's: ",
	[SRES_GOT_FOREIGN_CPUS] =
		"the step runs under the limits of resctrl groups that are not Slurm's, and that own its CPUs: ",
	[SRES_GOT_TASKS_TAKEN] =
		"another program has moved tasks of the step out of their limits, into its resctrl groups: ",
	[SRES_GOT_COUNTERS_TAKEN] =
		"another program has moved tasks of the step out of their counters, into its monitoring groups: ",
	[SRES_GOT_CACHE_TAKEN] =
		"another job on the same cores has reserved part of the cache that this one was to have whole",
	[SRES_GOT_GROUP_LOST] =
		"tasks of the step were taken out of their resctrl group, and have been put back",
	[SRES_GOT_CPUS_OFFLINE] =
		"the step's CPUs went offline; on others it has only its class's limits, and is not measured",
	[SRES_GOT_WAYS_NOT_PRIVATE] = "the reserved ways are not private",
	[SRES_GOT_UNMEASURED] = "cache and memory traffic are not measured",
	[SRES_GOT_NO_TRAFFIC_COUNT] = "memory traffic is not measured",
	[SRES_GOT_REFUSED] = "cannot hold the step to the limits of ",
	[SRES_GOT_TIGHTEST_THROTTLE] =
		"the job is throttled as if it had every core of the cache domain",
	[SRES_GOT_UNMOUNTED] =
		"the step lost its limits when resctrl was unmounted",
	[SRES_GOT_SOFT_CEILING] =
		"given a soft ceiling, which may hold only while memory is contended",
};

static const char *const causes[] = {
	[SRES_CAUSE_NO_CACHE_CONTROL] = "this node cannot divide its cache",
	[SRES_CAUSE_NO_BANDWIDTH_CONTROL] =
		"this node cannot limit memory bandwidth",
	[SRES_CAUSE_NO_COUNTERS] = "this node has no such counters",
	[SRES_CAUSE_CACHE_SIZE_UNKNOWN] =
		"the size of the cache is unknown; use ways or percent",
	[SRES_CAUSE_COUNTS_IN_PERCENT] = SRES_COUNTS_IN_PERCENT,
	[SRES_CAUSE_COUNTS_IN_GBPS] = SRES_COUNTS_IN_GBPS,
	[SRES_CAUSE_COUNTS_IN_MIBPS] = SRES_COUNTS_IN_MIBPS,
	[SRES_CAUSE_NO_CONTROL_GROUP] =
		"the hardware has no control group left for this job",
	[SRES_CAUSE_NO_MONITOR] = "no monitoring group is left",
	[SRES_CAUSE_COUNTER_POOL] =
		"this processor cannot count truly for more groups at once",
	[SRES_CAUSE_NO_FREE_COUNTER] =
		"other groups have all the bandwidth counters of a cache domain",
	[SRES_CAUSE_SNC_NOT_COUNTED] =
		"this kernel cannot count under sub-NUMA clustering",
	[SRES_CAUSE_IDS_IN_LIMBO] =
		"the kernel has not yet freed the monitoring ids of ended steps",
	[SRES_CAUSE_ONE_BUDGET] =
		"on this hardware, other limits would take it out of the job's bandwidth budget",
	[SRES_CAUSE_GROUP_REFUSED] = "the kernel refuses its control group",
	[SRES_CAUSE_OTHER_GROUP_REFUSED] =
		"the kernel refuses to take them from another group",
	[SRES_CAUSE_NOT_MOUNTED] = "resctrl is not mounted",
	[SRES_CAUSE_READ_ONLY] = "slurmd may not write to resctrl",
	[SRES_CAUSE_SETUP_FAILED] = "this node cannot set up resctrl groups",
	[SRES_CAUSE_MODE_OBSERVE] =
		"resctrl.yaml has mode: observe on this node",
	[SRES_CAUSE_MODE_OFF] = "resctrl.yaml has mode: off on this node",
	[SRES_CAUSE_DISABLED] =
		"the administrator has disabled limits on this node",
	[SRES_CAUSE_NO_ALLOWANCE] =
		"this node lets no job reserve cache (max_private_cache)",
	[SRES_CAUSE_ALLOWANCE_USED] =
		"the job has used up its allowance (max_private_cache)",
	[SRES_CAUSE_ABOVE_ALLOWANCE] =
		"that is more than the job may reserve (max_private_cache)",
	[SRES_CAUSE_CLASS_CEILING] = "the job's class allows it no more",
	[SRES_CAUSE_POOL_CEILING] =
		"the job's class allows no more to all its jobs together",
	[SRES_CAUSE_ROOT_CEILING] = "this node allows no more",
	[SRES_CAUSE_MUST_STAY_SHARED] = "the other ways must stay shared",
	[SRES_CAUSE_SHARE_TOO_SMALL] =
		"the share of so few cores is less than can be reserved",
	[SRES_CAUSE_NO_FREE_WAYS] = "no more ways are free",
	[SRES_CAUSE_NO_SHARED_WAYS] = "no more ways are shared",
	[SRES_CAUSE_PRIVATE_CACHE_SMALLER] =
		"the job's private cache is no larger",
	[SRES_CAUSE_LEDGER_UNWRITABLE] = "this node cannot write its ledger",
	[SRES_CAUSE_LEDGER_LOCKED] =
		"another process does not release the lock of this node's ledger",
	[SRES_CAUSE_JOB_UNREADABLE] =
		"the job began under another release of task/resctrl, or its record is damaged",
};

const sres_field_t sres_message_fields[] = {
	SRES_FIELD(sres_message_t, level, ENUM, .words = sres_notice_levels,
		   .required = true),
	SRES_FIELD(sres_message_t, result, UNSIGNED,
		   .max = SRES_COUNT(results) - 1),
	SRES_FIELD(sres_message_t, cause, UNSIGNED,
		   .max = SRES_COUNT(causes) - 1),
	SRES_FIELD(sres_message_t, asked, STRUCT, .fields = sres_limits_fields),
	SRES_FIELD(sres_message_t, asked_by_class, BOOL),
	SRES_FIELD(sres_message_t, given, UNSIGNED),
	SRES_FIELD(sres_message_t, wanted, UNSIGNED),
	SRES_FIELD(sres_message_t, total, UNSIGNED),
	SRES_VEC_FIELD(sres_message_t, domains, INT),
	SRES_AMOUNT_FIELD(sres_message_t, bandwidth),
	SRES_FIELD(sres_message_t, names, TEXT),
	SRES_FIELD(sres_message_t, group, NAME),
	{ 0 },
};

extern const char *sres_cause_text(sres_cause_t cause)
{
	return causes[cause];
}

extern const char *sres_cause_remedy(sres_cause_t cause)
{
	switch (cause) {
	case SRES_CAUSE_NOT_MOUNTED:
		return "mount it, or restart slurmd";
	case SRES_CAUSE_READ_ONLY:
		return "mount it writable";
	case SRES_CAUSE_COUNTS_IN_PERCENT:
	case SRES_CAUSE_COUNTS_IN_GBPS:
	case SRES_CAUSE_COUNTS_IN_MIBPS:
		return "set domain_bandwidth in resctrl.yaml";
	case SRES_CAUSE_CACHE_SIZE_UNKNOWN:
	case SRES_CAUSE_GROUP_REFUSED:
		return "correct the class in resctrl.yaml";
	case SRES_CAUSE_NO_CONTROL_GROUP:
		return "remove other programs' resctrl groups, or merge classes";
	case SRES_CAUSE_LEDGER_UNWRITABLE:
		return "make room in /run";
	case SRES_CAUSE_LEDGER_LOCKED:
		return "kill the holder that slurmd's log names";
	default:
		return "mend what slurmd's log names";
	}
}

extern bool sres_cause_is_fault(sres_cause_t cause)
{
	return (cause == SRES_CAUSE_GROUP_REFUSED) ||
	       (cause == SRES_CAUSE_OTHER_GROUP_REFUSED) ||
	       (cause == SRES_CAUSE_NOT_MOUNTED) ||
	       (cause == SRES_CAUSE_LEDGER_UNWRITABLE) ||
	       (cause == SRES_CAUSE_LEDGER_LOCKED) ||
	       (cause == SRES_CAUSE_JOB_UNREADABLE);
}

extern sres_cause_t sres_cause_of_unit(sres_bandwidth_unit_t unit)
{
	if (unit == SRES_BANDWIDTH_PERCENT)
		return SRES_CAUSE_COUNTS_IN_PERCENT;
	return (unit == SRES_BANDWIDTH_MIBPS) ? SRES_CAUSE_COUNTS_IN_MIBPS :
						SRES_CAUSE_COUNTS_IN_GBPS;
}

extern sres_cause_t sres_cause_of_no_monitor(const sres_hardware_t *hardware)
{
	return (sres_hardware_monitoring_ids(hardware) < hardware->num_rmids) ?
		       SRES_CAUSE_COUNTER_POOL :
		       SRES_CAUSE_NO_MONITOR;
}

extern sres_message_t *sres_message_add(sres_messages_t *messages,
					sres_notice_level_t level,
					sres_result_t result,
					sres_cause_t cause,
					const sres_limits_t *asked)
{
	sres_message_t *message = sres_vec_push(messages);

	message->level = level;
	message->result = result;
	message->cause = cause;
	if (asked)
		message->asked = *asked;
	return message;
}

extern void sres_message_add_fallback(sres_messages_t *messages,
				      sres_result_t result, sres_cause_t cause,
				      const sres_limits_t *asked)
{
	if (sres_limits_any(asked))
		sres_message_add(messages, SRES_NOTICE_SHORTFALL, result, cause,
				 asked);
	else if (result != SRES_GOT_NO_LIMITS)
		sres_message_add(messages, SRES_NOTICE_WARNING, result, cause,
				 NULL);
}

extern void sres_messages_copy(sres_messages_t *to, const sres_messages_t *from,
			       bool repeated)
{
	sres_vec_for_each (message, from) {
		sres_message_t *copy = sres_vec_push(to);

		*copy = *message;
		copy->repeated = repeated;
		sres_fields_duplicate(sres_message_fields, copy);
	}
}

static void _append_details(char **text, const sres_message_t *message)
{
	char *domains = sres_domain_ids_format(&message->domains);

	if (message->result == SRES_GOT_FEWER_PRIVATE_WAYS)
		sres_append(text, "%d of %s", message->given,
			    sres_ways_word(message->wanted).text);
	else if (message->result == SRES_GOT_FEWER_WAYS)
		sres_append(text, "%s", sres_ways_word(message->given).text);
	else if (message->result == SRES_GOT_LESS_BANDWIDTH)
		sres_append(text, "%s",
			    sres_amount_word(message->bandwidth).text);
	else if (message->result == SRES_GOT_REFUSED)
		sres_append(text, message->names ? "class " : "its job");
	if (message->names)
		sres_append(text, "%s", message->names);

	if (*domains)
		sres_append(text, " in L3 domain%s %s",
			    (message->domains.count > 1) ? "s" : "", domains);
	if (*domains && message->asked.private_cache.unit)
		sres_append(text, " (%s in all)",
			    sres_ways_word(message->total).text);
	free(domains);
}

extern char *sres_message_text(const sres_message_t *message)
{
	char *asked = sres_limits_format(&message->asked), *text = NULL;

	if (asked)
		sres_append(&text, "%sasked for %s, ",
			    message->asked_by_class ? "the class " : "", asked);
	sres_append(&text, "%s", results[message->result]);
	_append_details(&text, message);
	if (message->cause)
		sres_append(&text, ": %s", causes[message->cause]);
	if ((message->cause >= SRES_CAUSE_COUNTS_IN_PERCENT) &&
	    (message->cause <= SRES_CAUSE_COUNTS_IN_MIBPS))
		sres_append(&text, " its max_bandwidth");
	free(asked);
	return text;
}

extern void sres_message_tell(const sres_message_t *message,
			      sres_notice_level_t level,
			      sres_notices_t *notices)
{
	char *text = sres_message_text(message);

	sres_notice(notices, level, "%s", text);
	free(text);
}

extern void sres_messages_free(sres_messages_t *messages)
{
	sres_vec_for_each (message, messages)
		sres_fields_free(sres_message_fields, message);
	sres_vec_free(messages);
}
