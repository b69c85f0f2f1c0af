/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench: what isolation costs and buys on this node. */

#include "src/sresctrl/bench/bench.h"

#include "src/resctrl/policy/values.h"
#include "src/sresctrl/commands.h"

static int _ascending(const void *a, const void *b)
{
	double x = *(const double *) a, y = *(const double *) b;

	return (x > y) - (x < y);
}

extern sres_spread_t sres_bench_spread(double *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), _ascending);
	return (sres_spread_t) {
		.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
		.least = samples[0],
		.most = samples[count - 1],
	};
}

extern void sres_bench_put(json_object *parent, const char *key, double value,
			   int decimals)
{
	char *text = sres_format("%.*f", decimals, value);

	sres_json_put(parent, key, json_object_new_double_s(value, text));
	free(text);
}

extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t least, uint64_t most, uint64_t *value)
{
	const char *text = sres_flag(args, name);
	sres_amount_t size;
	sres_error_t err;

	if (!text)
		return SRES_EXIT_OK;
	if ((sres_parse_u64(text, 10, &size.value) ||
	     !sres_value_amount(text, SRES_FORM_SIZE, &size, &err)) &&
	    (size.value >= least) && (size.value <= most)) {
		*value = size.value;
		return SRES_EXIT_OK;
	}
	sres_value_refuse(&err, text, "is not a size from %s to %s",
			  sres_bytes_word(least).text,
			  sres_bytes_word(most).text);
	return sres_usage_error(args, "--%s: %s", name, err.text);
}

static const sres_command_t *const benchmarks[] = {
	&sres_bench_pipe_command,
	&sres_bench_isolation_command,
	NULL,
};

const sres_command_t sres_bench_command = {
	.name = "bench",
	.summary = "measure what isolation costs and buys on this node",
	.subcommands = benchmarks,
};
