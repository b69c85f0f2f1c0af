/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A usage record in words, as --resctrl=report prints it. */

#ifndef SRES_USAGE_SUMMARY_H
#define SRES_USAGE_SUMMARY_H

#include "src/resctrl/base/json.h"

/*
 * Both end in a newline, and hold only printable ASCII besides. The caller
 * frees them. The single line is for a step of several nodes.
 */
extern char *sres_summary_block(json_object *record, bool utf8);
extern char *sres_summary_line(json_object *record);

/* "private_cache=fair (job); max_bandwidth=30% (step)", or NULL. */
extern char *sres_summary_asked(json_object *asked);

#endif
