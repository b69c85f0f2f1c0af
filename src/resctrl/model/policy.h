/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of the configuration that the planner needs for one node. */

#ifndef SRES_MODEL_POLICY_H
#define SRES_MODEL_POLICY_H

#include "src/resctrl/model/limits.h"

typedef enum {
	SRES_MODE_ENFORCE,
	SRES_MODE_OBSERVE, /* measure, and record what would be done */
	SRES_MODE_OFF,
} sres_mode_t;

typedef struct {
	char *name; /* NULL is no class */
	sres_limits_t limits;
	char *schemata; /* raw lines, or NULL */
	sres_names_t only_on_sockets_with;
	bool pooled;
	char *directory; /* of its standing group, if the file names one */
} sres_class_t;

typedef struct {
	char *node;
	sres_mode_t mode;
	sres_amount_t max_private_cache; /* none is 0 */
	sres_amount_t min_shared_cache;
	uint64_t domain_bandwidth; /* bytes per second; 0 if unknown */
	SRES_VEC(sres_class_t) classes; /* those that a job can get here */
	char *config_path; /* NULL without a file */
	char *config_hash;
} sres_policy_t;

/* enforce, observe or off. */
extern const char *sres_mode_name(sres_mode_t mode);

extern void sres_class_copy(sres_class_t *to, const sres_class_t *from);
extern void sres_class_free(sres_class_t *class);

/* Whether it has a ceiling that this hardware can hold it to. */
extern bool sres_class_has_ceiling(const sres_class_t *class,
				   const sres_hardware_t *hardware);

/* Whether it has a control group for as long as it is configured. */
extern bool sres_class_stands(const sres_class_t *class,
			      const sres_hardware_t *hardware);

extern void sres_policy_copy(sres_policy_t *to, const sres_policy_t *from);
extern void sres_policy_free(sres_policy_t *policy);
extern const sres_class_t *sres_policy_class(const sres_policy_t *policy,
					     const char *name);

#endif
