/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading which counters resctrl has, and what they count truly. */

#include "src/resctrl/node/counter_info.h"

#include <limits.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/model/schemata.h"

#define RESCTRL "%s" SRES_MOUNT_POINT
#define L3_MON RESCTRL "/info/L3_MON"

/* No file has it. With more groups, counts start again without a sign. */
#define AMD_COUNTER_POOL 64

/* The kinds of traffic that an event of AMD can count, from bit 0 upwards. */
static const char *const kinds[] = {
	"local_reads",
	"remote_reads",
	"local_non_temporal_writes",
	"remote_non_temporal_writes",
	"local_reads_slow_memory",
	"remote_reads_slow_memory",
	"dirty_victim_writes_all",
};

#define REMOTE_READS 0x02
#define REMOTE_KINDS 0x2a

static void _add_events(const char *root, const char *resource,
			sres_hardware_t *hardware)
{
	char *text = sres_file_read(NULL, RESCTRL "/info/%s/mon_features", root,
				    resource);
	uint64_t ids = 0;

	for (char *rest = text; rest;) {
		const char *event = strsep(&rest, "\n");

		if (*event && !strstr(event, "_config") &&
		    !sres_names_has(&hardware->events, event))
			sres_names_add(&hardware->events, event);
	}
	if (!hardware->num_rmids)
		sres_file_read_u64(&ids, 10, NULL, RESCTRL "/info/%s/num_rmids",
				   root, resource);
	hardware->num_rmids += (int) SRES_MIN(ids, INT_MAX);
	free(text);
}

/* mon_data has a directory mon_L3_00, ... for each domain. */
static void _list_domains(const char *root, const char *prefix,
			  sres_domains_t *domains)
{
	sres_names_t names = { 0 };

	sres_dir_list(&names, SRES_DIR_SUBDIRS, NULL, RESCTRL "/mon_data",
		      root);
	sres_vec_for_each (name, &names) {
		uint64_t id;

		if (sres_starts_with(*name, prefix) &&
		    sres_parse_u64(*name + strlen(prefix), 10, &id) &&
		    (id <= INT_MAX))
			sres_vec_push(domains)->id = (int) id;
	}
	sres_names_free(&names);
}

extern void sres_counter_info_list(const char *root, sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	_add_events(root, "L3_MON", hardware);
	_list_domains(root, "mon_L3_", &hardware->monitored);
	if (sres_names_has(&hardware->events, "mbm_total_bytes"))
		return;
	_add_events(root, "MB_MON", hardware);
	hardware->counts_at_controllers =
		sres_names_has(&hardware->events, "mbm_total_bytes");
	if (!hardware->counts_at_controllers || hardware->monitored.count)
		return;
	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		sres_vec_push(&hardware->monitored)->id = l3->domains.at[d].id;
}

/* A controller has the id of its NUMA node. One without CPUs goes first. */
static void _map_controller(const char *root, int id, sres_domains_t *domains)
{
	int index = SRES_MAX(sres_domains_find(domains, id), 0);
	sres_bitset_t cpus = { 0 };

	sres_file_read_bitset(&cpus, NULL,
			      "%s/sys/devices/system/node/node%d/cpulist", root,
			      id);
	for (size_t d = 0; d < domains->count; d++)
		if (sres_bitset_overlap(&cpus, &domains->at[d].cpus))
			index = (int) d;
	if (domains->count && (id < SRES_BITSET_LIMIT))
		sres_bitset_add(&domains->at[index].controllers, id);
	sres_bitset_free(&cpus);
}

/* Returns the kinds that an event counts, or 0 if the kernel does not say. */
static uint64_t _read_kinds(const char *root, const char *event)
{
	char *filter = sres_file_read(
		NULL, L3_MON "/event_configs/%s/event_filter", root, event);
	char *config = sres_file_read(NULL, L3_MON "/%s_config", root, event);
	uint64_t bits = config ? sres_schemata_merge_masks(config) : 0;
	sres_names_t names = { 0 };

	sres_names_split(&names, (filter && !config) ? filter : "", ",");
	for (size_t bit = 0; bit < SRES_COUNT(kinds); bit++)
		if (sres_names_has(&names, kinds[bit]))
			bits |= UINT64_C(1) << bit;
	sres_names_free(&names);
	free(filter);
	free(config);
	return bits;
}

/* By default only the total has write-backs, wherever they go. */
static bool _difference_is_remote(const char *root)
{
	uint64_t difference = _read_kinds(root, "mbm_total_bytes") ^
			      _read_kinds(root, "mbm_local_bytes");

	return (difference & REMOTE_READS) && !(difference & ~REMOTE_KINDS);
}

/* A kernel that knows of SNC has a directory for each node in the domain's. */
static bool _kernel_counts_snc(const char *root, const sres_domain_t *domain)
{
	sres_names_t nodes = { 0 };
	bool found;

	sres_dir_list(&nodes, SRES_DIR_SUBDIRS, NULL,
		      RESCTRL "/mon_data/mon_L3_%02d", root, domain->id);
	found = nodes.count;
	sres_names_free(&nodes);
	return found;
}

extern void sres_counter_info_read(const char *root, bool amd,
				   sres_hardware_t *hardware)
{
	const sres_domain_t *first = hardware->monitored.at;
	sres_domains_t controllers = { 0 };

	if (!first)
		return;
	hardware->assigns_counters = sres_counters_are_assigned(root);
	if (amd && !hardware->assigns_counters &&
	    sres_names_has(&hardware->events, "mbm_total_bytes"))
		hardware->counter_pool = AMD_COUNTER_POOL;
	hardware->remote_unknown = amd && !_difference_is_remote(root);
	hardware->counters_wrong =
		first->snc_nodes.count && !_kernel_counts_snc(root, first);
	if (hardware->counts_at_controllers)
		_list_domains(root, "mon_MB_", &controllers);
	hardware->counts_at_controllers = controllers.count;
	sres_vec_for_each (controller, &controllers)
		_map_controller(root, controller->id, &hardware->monitored);
	sres_vec_free(&controllers);
}

extern bool sres_counters_are_assigned(const char *root)
{
	char *modes = sres_file_read(NULL, L3_MON "/mbm_assign_mode", root);
	bool found = modes && strstr(modes, "[mbm_event]");

	free(modes);
	return found;
}

/* The file has "0=30;1=32". */
extern int sres_counters_available(const char *root, int domain)
{
	char *text = sres_file_read(NULL, L3_MON "/available_mbm_cntrs", root);
	uint64_t id, count;
	int found = -1;

	for (char *rest = text; rest;) {
		char *value = strsep(&rest, ";");

		if (sres_parse_u64(strsep(&value, "="), 10, &id) && value &&
		    (id == (uint64_t) domain) &&
		    sres_parse_u64(value, 10, &count))
			found = (int) SRES_MIN(count, INT_MAX);
	}
	free(text);
	return found;
}
