/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What info, check and plan show about GPUs and CPU frequency. */

#ifndef SRES_SRESCTRL_COMMON_DEVICES_H
#define SRES_SRESCTRL_COMMON_DEVICES_H

#include "src/resctrl/policy/rules.h"
#include "src/sresctrl/common/node_config.h"

extern const sres_table_t sres_gpu_table;
extern const sres_table_t sres_cpufreq_table;

/* Adds the rows of both tables to an answer, under their titles. */
extern void sres_devices_put(const sres_args_t *args,
			     const sres_hardware_t *hardware,
			     json_object *answer);

/* Warns about each GPU whose Cores= contradicts the kernel. */
extern void sres_devices_check_places(const sres_args_t *args,
				      sres_notices_t *warnings);

/* The same, and about each cpu_freq or gpu_freq that this node cannot set. */
extern void sres_devices_check(const sres_args_t *args,
			       const sres_node_config_t *config,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings);

/* Sets cpu_freq_given and gpu_freq_given, if the class has such defaults. */
extern void sres_devices_plan(const sres_args_t *args,
			      const sres_hardware_t *hardware,
			      const sres_class_t *class,
			      const sres_bitset_t *cpus, json_object *answer);

#endif
