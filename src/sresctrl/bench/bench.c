/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench: the cost and the benefit of isolation on this node. */

#include "src/sresctrl/bench/bench.h"

#include "src/resctrl/policy/values.h"
#include "src/sresctrl/commands.h"

extern void sres_bench_put_ratios(json_object *row, const char *key,
				  const double *samples, const double *baseline,
				  size_t rounds, int decimals)
{
	char *min_key = sres_format("%s_min", key);
	char *max_key = sres_format("%s_max", key);
	double ratios[SRES_BENCH_MAX_ROUNDS];
	sres_sample_summary_t summary;

	for (size_t round = 0; round < rounds; round++)
		ratios[round] = samples[round] / baseline[round];
	summary = sres_summarize(ratios, rounds);
	sres_json_put_decimal(row, key, summary.median, decimals);
	sres_json_put_decimal(row, min_key, summary.least, decimals);
	sres_json_put_decimal(row, max_key, summary.most, decimals);
	free(min_key);
	free(max_key);
}

extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t min, uint64_t max, uint64_t *value)
{
	const char *text = sres_flag(args, name);
	sres_amount_t size;
	sres_error_t err;

	if (!text)
		return SRES_EXIT_OK;
	if ((sres_parse_u64(text, 10, &size.value) ||
	     !sres_value_amount(text, SRES_FORM_SIZE, &size, &err)) &&
	    (size.value >= min) && (size.value <= max)) {
		*value = size.value;
		return SRES_EXIT_OK;
	}
	sres_value_refuse(&err, text, "is not a size from %s to %s",
			  sres_bytes_word(min).text, sres_bytes_word(max).text);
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
