/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with this node, for sresctrl health and the metrics. */

#ifndef SRES_SRESCTRL_COMMON_FAULTS_H
#define SRES_SRESCTRL_COMMON_FAULTS_H

#include "src/sresctrl/common/command.h"

typedef enum {
	SRES_FAULT_NOT_LOADED,
	SRES_FAULT_UNMOUNTED,
	SRES_FAULT_HARDWARE_UNFIT,
	SRES_FAULT_FILE_REJECTED,
	SRES_FAULT_USAGE_LOG,
	SRES_FAULT_DISABLED,
	SRES_FAULT_LOCK_STUCK,
	SRES_FAULT_RECOVERY_FAILING,
	SRES_FAULT_GRES_COUNTS,
	SRES_FAULTS,
} sres_fault_t;

typedef struct {
	char *texts[SRES_FAULTS]; /* NULL where all is well */
	bool unknown[SRES_FAULTS]; /* the caller cannot find out */
	bool any;
	bool ceilings_lost; /* steps that are due a ceiling cannot start */
} sres_faults_t;

/* A fixed word, for JSON and metrics. */
extern const char *sres_fault_code(sres_fault_t fault);

/*
 * It takes no lock, and ends within about ten seconds whatever hangs. In a copy
 * of a node's files, only the mount and the switch are known.
 */
extern void sres_faults_find(const sres_args_t *args, sres_faults_t *faults);
extern void sres_faults_free(sres_faults_t *faults);

#endif
