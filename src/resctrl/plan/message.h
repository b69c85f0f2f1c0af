/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a step gets less than it asked for, or loses it: codes and sentences. */

#ifndef SRES_PLAN_MESSAGE_H
#define SRES_PLAN_MESSAGE_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/util/error.h"

/* The ledger stores these codes: raise its version if one changes. */

/* What happened. */
typedef enum {
	SRES_GOT_NO_SUCH_LIMIT,
	SRES_GOT_NO_LIMITS,
	SRES_GOT_NO_PRIVATE_WAYS,
	SRES_GOT_FEWER_PRIVATE_WAYS, /* given, wanted, total and domains */
	SRES_GOT_FEWER_WAYS, /* given and domains */
	SRES_GOT_LESS_BANDWIDTH, /* bandwidth */
	SRES_GOT_NO_JOB_LIMITS,
	SRES_GOT_CLASS_LIMITS,
	SRES_GOT_JOB_LIMITS,
	SRES_GOT_OTHER_STEP_LIMITS,
	SRES_GOT_SHARED_BUDGET,
	SRES_GOT_LEAST_CACHE,
	SRES_GOT_SHARED_WAYS_ONLY,
	SRES_GOT_FOREIGN_OVERLAP, /* names: the groups */
	SRES_GOT_FOREIGN_CPUS, /* the same */
	SRES_GOT_TASKS_TAKEN, /* the same */
	SRES_GOT_COUNTERS_TAKEN, /* the same */
	SRES_GOT_CACHE_TAKEN,
	SRES_GOT_GROUP_LOST,
	SRES_GOT_CPUS_OFFLINE, /* group */
	SRES_GOT_WAYS_NOT_PRIVATE,
	SRES_GOT_UNMEASURED,
	SRES_GOT_NO_TRAFFIC_COUNT,
	SRES_GOT_REFUSED, /* names: the class, if there is one */
	SRES_GOT_TIGHTEST_THROTTLE,
	SRES_GOT_UNMOUNTED,
	SRES_GOT_SOFT_CEILING,
} sres_result_t;

/* Why it happened. */
typedef enum {
	SRES_CAUSE_NONE,
	/* The hardware and the kernel */
	SRES_CAUSE_NO_CACHE_CONTROL,
	SRES_CAUSE_NO_BANDWIDTH_CONTROL,
	SRES_CAUSE_NO_COUNTERS,
	SRES_CAUSE_CACHE_SIZE_UNKNOWN,
	SRES_CAUSE_COUNTS_IN_PERCENT,
	SRES_CAUSE_COUNTS_IN_GBPS,
	SRES_CAUSE_COUNTS_IN_MIBPS,
	SRES_CAUSE_NO_CONTROL_GROUP,
	SRES_CAUSE_NO_MONITOR,
	SRES_CAUSE_COUNTER_POOL,
	SRES_CAUSE_NO_FREE_COUNTER,
	SRES_CAUSE_SNC_NOT_COUNTED,
	SRES_CAUSE_IDS_IN_LIMBO,
	SRES_CAUSE_ONE_BUDGET,
	SRES_CAUSE_GROUP_REFUSED,
	SRES_CAUSE_OTHER_GROUP_REFUSED,
	SRES_CAUSE_NOT_MOUNTED,
	SRES_CAUSE_READ_ONLY,
	SRES_CAUSE_SETUP_FAILED,
	/* The administrator */
	SRES_CAUSE_MODE_OBSERVE,
	SRES_CAUSE_MODE_OFF,
	SRES_CAUSE_DISABLED,
	SRES_CAUSE_NO_ALLOWANCE,
	SRES_CAUSE_ALLOWANCE_USED,
	SRES_CAUSE_ABOVE_ALLOWANCE,
	SRES_CAUSE_CLASS_CEILING,
	SRES_CAUSE_POOL_CEILING,
	SRES_CAUSE_ROOT_CEILING,
	SRES_CAUSE_MUST_STAY_SHARED,
	/* This job and the others */
	SRES_CAUSE_SHARE_TOO_SMALL,
	SRES_CAUSE_NO_FREE_WAYS,
	SRES_CAUSE_NO_SHARED_WAYS,
	SRES_CAUSE_PRIVATE_CACHE_SMALLER,
	/* The ledger */
	SRES_CAUSE_LEDGER_UNWRITABLE,
	SRES_CAUSE_LEDGER_LOCKED,
	SRES_CAUSE_JOB_UNREADABLE,
} sres_cause_t;

typedef struct {
	sres_notice_level_t level;
	sres_result_t result;
	sres_cause_t cause;
	sres_limits_t asked; /* the limits that it concerns, if any */
	bool asked_by_class;
	bool repeated; /* it arose when an earlier step was admitted */
	bool passing; /* a refusal whose cause ends by itself, as jobs do */

	/* Details, as the result needs them */
	int given; /* ways in each of the domains */
	int wanted;
	int total; /* in all domains */
	sres_domain_ids_t domains;
	sres_amount_t bandwidth;
	char *names;
	char *group; /* the control group that we moved the step to */
} sres_message_t;

typedef SRES_VEC(sres_message_t) sres_messages_t;

extern const sres_field_t sres_message_fields[];

extern const char *sres_cause_text(sres_cause_t cause);

/* What an administrator must do when a step is refused for this cause. */
extern const char *sres_cause_remedy(sres_cause_t cause);

/* Whether it is something broken, and not a limit of the node or a rule. */
extern bool sres_cause_is_fault(sres_cause_t cause);

/* Why an amount in the other unit needs domain_bandwidth here. */
extern sres_cause_t sres_cause_of_unit(sres_bandwidth_unit_t unit);

/* Why a step gets no monitoring group once they are used up. */
extern sres_cause_t sres_cause_of_no_monitor(const sres_hardware_t *hardware);

/* Adds a message, and returns it for its details. asked may be NULL. */
extern sres_message_t *sres_message_add(sres_messages_t *messages,
					sres_notice_level_t level,
					sres_result_t result,
					sres_cause_t cause,
					const sres_limits_t *asked);

/*
 * Adds why a step runs in a group that was not chosen for it. That is a
 * shortfall if it asked for limits, and of no interest if it has none at all.
 */
extern void sres_message_add_fallback(sres_messages_t *messages,
				      sres_result_t result, sres_cause_t cause,
				      const sres_limits_t *asked);

/* Adds copies of the messages. */
extern void sres_messages_copy(sres_messages_t *to, const sres_messages_t *from,
			       bool repeated);

extern void sres_messages_free(sres_messages_t *messages);

/* "asked for LIMITS, RESULT: CAUSE". The caller frees it. */
extern char *sres_message_text(const sres_message_t *message);

/* Adds that text to the notices, at this level. */
extern void sres_message_tell(const sres_message_t *message,
			      sres_notice_level_t level,
			      sres_notices_t *notices);

/*
 * A disturbance is a message about something outside that has interfered with a
 * running step. These say whether its limits failed, and its counters.
 */
static inline bool sres_disturbs_limits(sres_result_t result)
{
	return result != SRES_GOT_COUNTERS_TAKEN;
}

static inline bool sres_disturbs_counters(sres_result_t result)
{
	return (result != SRES_GOT_FOREIGN_OVERLAP) &&
	       (result != SRES_GOT_FOREIGN_CPUS) &&
	       (result != SRES_GOT_CACHE_TAKEN);
}

#endif
