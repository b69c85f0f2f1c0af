/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An option written out again, to show what the parser made of it. */

#ifndef SRES_TESTSUITE_UNIT_OPTION_TEXT_H
#define SRES_TESTSUITE_UNIT_OPTION_TEXT_H

#include <inttypes.h>

#include "src/resctrl/config/option.h"

static inline void append_amount(char **text, const char *word,
				 sres_amount_t amount)
{
	sres_word_t rounded = sres_amount_word(amount);
	unsigned int any = SRES_FORMS_CACHE | SRES_FORMS_BANDWIDTH;
	sres_amount_t again;

	if (!amount.unit)
		return;
	if (!sres_value_amount(rounded.text, any, &again, NULL) &&
	    sres_amount_equal(amount, again))
		sres_append(text, ",%s=%s", word, rounded.text);
	else
		sres_append(text, ",%s=%" PRIu64 "%s", word, amount.value,
			    (amount.unit == SRES_UNIT_BYTES) ? "B" : "B/s");
}

/* Text that parses to exactly this option. The caller frees it. */
static inline char *option_text(const sres_option_t *option)
{
	char *list = NULL, *text;

	if (*option->class)
		sres_append(&list, ",class=%s", option->class);
	append_amount(&list, "private_cache", option->limits.private_cache);
	append_amount(&list, "max_cache", option->limits.max_cache);
	append_amount(&list, "max_bandwidth", option->limits.max_bandwidth);
	if (option->report)
		sres_append(&list, ",report%s",
			    (option->report == SRES_REPORT_JSON) ? "=json" :
								   "");
	if (option->strict)
		sres_append(&list, ",strict");
	if (option->help)
		sres_append(&list, ",help");
	text = sres_strdup(list ? (list + 1) : "");
	free(list);
	return text;
}

#endif
