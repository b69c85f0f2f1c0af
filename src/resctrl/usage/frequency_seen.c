/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frequencies at which a step's CPUs were seen to run. */

#include "src/resctrl/usage/frequency_seen.h"

#include "src/resctrl/node/cpu_frequency.h"

extern void sres_frequency_seen_sample(sres_frequency_seen_t *seen)
{
	if (!seen->cpus)
		return;
	sres_bitset_for_each (cpu, seen->cpus) {
		uint32_t khz = sres_cpufreq_current(seen->root, cpu);

		if (!khz)
			continue;
		seen->min_khz =
			seen->samples ? SRES_MIN(seen->min_khz, khz) : khz;
		seen->max_khz = SRES_MAX(seen->max_khz, khz);
		seen->sum_khz += khz;
		seen->samples++;
	}
}

extern void sres_frequency_seen_put(const sres_frequency_seen_t *seen,
				    json_object *frequency)
{
	json_object *object;

	if (!frequency)
		return;
	if (!seen->samples) {
		sres_json_put(frequency, "seen", NULL);
		return;
	}
	object = sres_json_put_object(frequency, "seen");
	sres_json_put_u64(object, "min_khz", seen->min_khz);
	sres_json_put_u64(object, "mean_khz", seen->sum_khz / seen->samples);
	sres_json_put_u64(object, "max_khz", seen->max_khz);
	sres_json_put_u64(object, "samples", seen->samples);
}
