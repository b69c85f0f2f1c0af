/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info --slurm-conf: a node's lines for scheduling by cache and
 * bandwidth. */

#include "src/sresctrl/info_slurm_conf.h"

#include <errno.h>
#include <stdio.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/gres.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/schedule/offer.h"
#include "src/sresctrl/common/idle_state.h"
#include "src/sresctrl/common/node_config.h"

/* Slurm can place a job only by sockets, which must all be alike. */
static int _check_domains(const sres_domains_t *domains, sres_error_t *err)
{
	if (!domains->count)
		return sres_fail(
			err, ENODEV,
			"resctrl shows no cache domain here; \"sresctrl info\" says why");
	sres_vec_for_each (domain, domains)
		if (sres_bitset_count(&domain->cpus) !=
		    sres_bitset_count(&domains->at->cpus))
			return sres_fail(
				err, EINVAL,
				"the cache domains have different numbers of CPUs online, which Slurm cannot express");
	return 0;
}

static int _print(const sres_args_t *args, const sres_state_t *idle,
		  sres_error_t *err)
{
	const sres_hardware_t *hardware = idle->hardware;
	const sres_domains_t *domains = sres_l3_domains(hardware);
	sres_gres_counts_t counts = sres_offer_counts(idle, idle->nodes.at);
	sres_bitset_t core = { 0 };
	int threads;

	if (_check_domains(domains, err) ||
	    sres_file_read_bitset(
		    &core, err,
		    "%s/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
		    args->root, sres_bitset_next(&hardware->cpus, 0)))
		return -1;
	threads = SRES_MAX(sres_bitset_count(&core), 1);
	sres_bitset_free(&core);

	puts("GresTypes=" SRES_GRES_LLC "," SRES_GRES_MEMBW
	     "\nJobSubmitPlugins=resctrl");
	if (domains->count != hardware->sockets.count)
		puts("SlurmdParameters=l3cache_as_socket");
	printf("NodeName=%s Sockets=%u CoresPerSocket=%d ThreadsPerCore=%d Gres=",
	       idle->nodes.at->node, counts.sockets,
	       sres_bitset_count(&domains->at->cpus) / threads, threads);
	if (counts.llc)
		printf(SRES_GRES_LLC ":%u,", counts.llc);
	printf(SRES_GRES_MEMBW ":%u", counts.membw);
	if (counts.llc) {
		char *feature = sres_offer_feature(sres_hardware_l3(hardware));

		printf(" Features=%s", feature);
		free(feature);
	}
	putchar('\n');
	return 0;
}

extern int sres_print_slurm_conf(const sres_args_t *args)
{
	sres_node_config_t config = { 0 };
	sres_hardware_t hardware = { 0 };
	sres_state_t idle = { 0 };
	int status = SRES_EXIT_OK;
	sres_error_t err;

	if (args->json)
		return sres_usage_error(args, "--slurm-conf has no JSON form");
	if (sres_node_config_load(args, NULL, &config, NULL, &err) ||
	    sres_hardware_read(args->root, &hardware, &err) ||
	    sres_idle_state_read(args->root, &hardware, &config.settings, &idle,
				 &err) ||
	    _print(args, &idle, &err))
		status = sres_print_error("%s", err.text);
	sres_state_free(&idle);
	sres_hardware_free(&hardware);
	sres_node_config_free(&config);
	return status;
}
