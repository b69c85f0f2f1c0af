/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's cores, as the kernel numbers their CPUs. */

#include "src/plugins/task/resctrl/cores.h"

#include <stdlib.h>

#include "src/plugins/task/resctrl/compat.h"

extern bool sres_read_cores(char *cores, sres_bitset_t *cpus)
{
	char *list = NULL;
	bool ok = cores && *cores && !xcpuinfo_abs_to_mac(cores, &list) &&
		  list && !sres_bitset_parse(cpus, list, NULL) &&
		  !sres_bitset_empty(cpus);

	xfree(list);
	return ok;
}

/* CpuSpecList names cores where Slurm counts cores as CPUs, or else threads. */
static void _add_listed_cores(sres_bitset_t *cores)
{
	bool by_thread = conf->cpus > (conf->sockets * conf->cores);
	sres_bitset_t listed = { 0 };

	sres_bitset_parse(&listed, conf->cpu_spec_list, NULL);
	sres_bitset_for_each (id, &listed)
		sres_bitset_add(cores, by_thread ? (id / conf->threads) : id);
	sres_bitset_free(&listed);
}

/* CoreSpecCount takes a core from each socket in turn, from one end. */
static void _add_counted_cores(sres_bitset_t *cores)
{
	bool first = xstrcasestr(slurm_conf.sched_params, "spec_cores_first");
	int all = conf->sockets * conf->cores;

	for (int i = 0; (i < conf->core_spec_cnt) && (i < all); i++) {
		int core = ((i % conf->sockets) * conf->cores) +
			   (i / conf->sockets);

		sres_bitset_add(cores, first ? core : (all - 1 - core));
	}
}

extern void sres_schedulable_cpus(sres_bitset_t *cpus)
{
	sres_bitset_t specialized = { 0 }, cores = { 0 };
	char *list;

	if (conf->cpu_spec_list)
		_add_listed_cores(&specialized);
	else
		_add_counted_cores(&specialized);
	for (int core = 0; core < (conf->sockets * conf->cores); core++)
		if (!sres_bitset_has(&specialized, core))
			sres_bitset_add(&cores, core);
	list = sres_bitset_format(&cores);
	sres_read_cores(list, cpus);
	free(list);
	sres_bitset_free(&cores);
	sres_bitset_free(&specialized);
}
