/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways that the scheduler has allocated to the job on this node. */

#include "src/plugins/task/resctrl/allocation.h"

#include "src/plugins/task/resctrl/cores.h"
#include "src/resctrl/model/gres.h"

/*
 * gres/llc numbers its units socket by socket, and gives the last socket any
 * remainder. They are no numbers of ways.
 */
static void _add_socket(sres_request_t *request, bitstr_t *units, int socket)
{
	int each = (int) bit_size(units) / conf->sockets;
	int end = (socket == conf->sockets - 1) ? (int) bit_size(units) :
						  ((socket + 1) * each);
	int ways = bit_set_count_range(units, socket * each, end);
	sres_allocated_ways_t *added;
	char *cores;

	if (!ways)
		return;
	cores = sres_format("%d-%d", socket * conf->cores,
			    ((socket + 1) * conf->cores) - 1);
	added = sres_vec_push(&request->allocated_ways);
	added->ways = ways;
	sres_read_cores(cores, &added->cpus);
	free(cores);
}

extern void sres_allocation_read(sres_context_t *context)
{
	/* Slurm has cut the list down to this node. */
	const gres_job_state_t *llc =
		sres_gres_find(context->slurm->job_gres_list, SRES_GRES_LLC);

	if (!llc || !llc->gres_bit_alloc || !llc->gres_bit_alloc[0])
		return;
	for (int socket = 0; socket < conf->sockets; socket++)
		_add_socket(&context->request, llc->gres_bit_alloc[0], socket);
}

extern void sres_allocation_free(sres_context_t *context)
{
	sres_vec_for_each (socket, &context->request.allocated_ways)
		sres_bitset_free(&socket->cpus);
	sres_vec_free(&context->request.allocated_ways);
}
