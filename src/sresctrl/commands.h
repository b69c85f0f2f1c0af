/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of sresctrl. Each is defined in the file of its name. */

#ifndef SRES_SRESCTRL_COMMANDS_H
#define SRES_SRESCTRL_COMMANDS_H

#include "src/sresctrl/common/command.h"

extern const sres_command_t sres_bench_command;
extern const sres_command_t sres_check_command;
extern const sres_command_t sres_health_command;
extern const sres_command_t sres_info_command;
extern const sres_command_t sres_job_command;
extern const sres_command_t sres_learn_command;
extern const sres_command_t sres_plan_command;
extern const sres_command_t sres_rank_command;
extern const sres_command_t sres_sweep_command;
extern const sres_command_t sres_selftest_command;
extern const sres_command_t sres_status_command;
extern const sres_command_t sres_report_command;
extern const sres_command_t sres_history_command;
extern const sres_command_t sres_metrics_command;

/* These three are in emergency.c. */
extern const sres_command_t sres_disable_command;
extern const sres_command_t sres_enable_command;
extern const sres_command_t sres_reset_command;

#endif
