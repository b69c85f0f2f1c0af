/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading resctrl's info directory: its controls and its counters. */

#include "src/resctrl/kernel/hardware.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/util/file.h"

/* Reading which counters resctrl has, and what they count truly. */

#define L3_MON SRES_MOUNT_POINT "/info/L3_MON"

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
#define WRITE_BACKS 0x40

static void _add_events(const char *resource, sres_hardware_t *hardware)
{
	char *text = sres_file_read(
		NULL, SRES_MOUNT_POINT "/info/%s/mon_features", resource);
	uint64_t ids = 0;

	for (char *rest = text; rest;) {
		const char *event = strsep(&rest, "\n");

		if (*event && !strstr(event, "_config") &&
		    !sres_names_has(&hardware->events, event))
			sres_names_add(&hardware->events, event);
	}
	if (!hardware->num_rmids)
		sres_file_read_u64(&ids, 10, NULL,
				   SRES_MOUNT_POINT "/info/%s/num_rmids",
				   resource);
	hardware->num_rmids += (int) SRES_MIN(ids, INT_MAX);
	free(text);
}

/* Adds a domain for each directory like mon_L3_00 in one of the root group. */
static void _list_domains(const char *directory, const char *prefix,
			  sres_domains_t *domains)
{
	sres_names_t names = { 0 };

	sres_dir_list(&names, SRES_DIR_SUBDIRS, NULL, SRES_MOUNT_POINT "/%s",
		      directory);
	sres_vec_for_each (name, &names) {
		uint64_t id;

		if (sres_starts_with(*name, prefix) &&
		    sres_parse_u64(*name + strlen(prefix), 10, &id) &&
		    (id <= INT_MAX))
			sres_vec_push(domains)->id = (int) id;
	}
	sres_names_free(&names);
}

/* Sets the events, the number of ids, and the ids of the monitored domains. */
static void _counter_info_list(sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	_add_events("L3_MON", hardware);
	_list_domains("mon_data", "mon_L3_", &hardware->monitored);
	if (sres_names_has(&hardware->events, "mbm_total_bytes"))
		return;
	_add_events("MB_MON", hardware);
	hardware->counts_at_controllers =
		sres_names_has(&hardware->events, "mbm_total_bytes");
	if (!hardware->counts_at_controllers || hardware->monitored.count)
		return;
	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		sres_vec_push(&hardware->monitored)->id = l3->domains.at[d].id;
}

/* A controller has the id of its NUMA node, and counts for all CPUs. */
static void _add_controller_cell(sres_hardware_t *hardware, int id)
{
	const sres_domains_t *domains = &hardware->monitored;
	int memory = sres_domains_find(&hardware->memory_domains, id);
	sres_cell_t *cell = sres_vec_push(&hardware->cells);

	cell->l3 = domains->at[SRES_MAX(sres_domains_find(domains, id), 0)].id;
	cell->memory = (memory < 0) ? -1 : id;
	sres_bitset_or(&cell->cpus, &hardware->cpus);
	snprintf(cell->directory, sizeof(cell->directory), "mon_MB_%02d", id);
	sres_vec_for_each (l3, domains)
		if ((memory >= 0) &&
		    sres_bitset_overlap(
			    &hardware->memory_domains.at[memory].cpus,
			    &l3->cpus))
			cell->l3 = l3->id;
}

static sres_cell_t *_add_cell(sres_hardware_t *hardware,
			      const sres_domain_t *l3,
			      const sres_bitset_t *cpus)
{
	sres_cell_t *cell = sres_vec_push(&hardware->cells);

	*cell = (sres_cell_t) { .l3 = l3->id, .memory = -1 };
	sres_bitset_or(&cell->cpus, cpus);
	snprintf(cell->directory, sizeof(cell->directory), "mon_L3_%02d",
		 l3->id);
	sres_vec_for_each (memory, &hardware->memory_domains)
		if (sres_bitset_overlap(cpus, &memory->cpus))
			cell->memory = memory->id;
	return cell;
}

/* Under SNC the kernel has a directory for each node in the domain's. */
static void _add_l3_cells(sres_hardware_t *hardware, const sres_domain_t *l3)
{
	sres_domains_t nodes = { 0 };
	char *directory = sres_format("mon_data/mon_L3_%02d", l3->id);

	if (l3->snc_nodes.count)
		_list_domains(directory, "mon_sub_L3_", &nodes);
	else
		_add_cell(hardware, l3, &l3->cpus);
	hardware->counters_wrong |= l3->snc_nodes.count && !nodes.count;
	sres_vec_for_each (node, &nodes) {
		sres_cell_t *cell;

		sres_file_read_bitset(&node->cpus, NULL,
				      "/sys/devices/system/node/node%d/cpulist",
				      node->id);
		cell = _add_cell(hardware, l3, &node->cpus);
		snprintf(cell->directory, sizeof(cell->directory),
			 "mon_L3_%02d/mon_sub_L3_%02d", l3->id, node->id);
		sres_bitset_free(&node->cpus);
	}
	sres_vec_free(&nodes);
	free(directory);
}

/* Returns the kinds that an event counts, or 0 if the kernel does not say. */
static uint64_t _read_kinds(const char *event)
{
	char *filter = sres_file_read(
		NULL, L3_MON "/event_configs/%s/event_filter", event);
	char *config = sres_file_read(NULL, L3_MON "/%s_config", event);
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

/* Zen 4 has the family of Zen 3, and an old kernel hides what it counts. */
static bool _is_zen_2_or_3(void)
{
	sres_processor_t cpu = sres_topology_processor();

	return (cpu.family == 0x17) ||
	       ((cpu.family == 0x19) &&
		((cpu.model < 0x10) ||
		 ((cpu.model >= 0x20) && (cpu.model < 0x60))));
}

/*
 * From Zen 4, by default only the total has write-backs, wherever they go.
 * Before, neither event has them.
 */
static void _read_amd_events(sres_hardware_t *hardware)
{
	uint64_t total = _read_kinds("mbm_total_bytes");
	uint64_t difference = total ^ _read_kinds("mbm_local_bytes");

	if (total) {
		hardware->lacks_write_backs = !(total & WRITE_BACKS);
		hardware->remote_unknown = !(difference & REMOTE_READS) ||
					   (difference & ~REMOTE_KINDS);
	} else {
		hardware->lacks_write_backs = _is_zen_2_or_3();
		hardware->remote_unknown = !hardware->lacks_write_backs;
	}
}

/* Sets the rest, once the domains have their CPUs and SNC nodes. */
static void _counter_info_read(bool amd, sres_hardware_t *hardware)
{
	if (!hardware->monitored.count)
		return;
	sres_counters_read_mode(hardware);
	if (amd && !hardware->assigns_counters &&
	    sres_names_has(&hardware->events, "mbm_total_bytes"))
		hardware->counter_pool = AMD_COUNTER_POOL;
	if (amd)
		_read_amd_events(hardware);
}

static void _find_memory_and_cells(sres_hardware_t *hardware)
{
	sres_domains_t controllers = { 0 };

	if (hardware->counts_at_controllers && hardware->monitored.count)
		_list_domains("mon_data", "mon_MB_", &controllers);
	hardware->counts_at_controllers = controllers.count;
	sres_topology_find_memory(hardware);
	sres_vec_for_each (controller, &controllers)
		_add_controller_cell(hardware, controller->id);
	sres_vec_for_each (l3, &hardware->monitored)
		if (!controllers.count)
			_add_l3_cells(hardware, l3);
	sres_vec_free(&controllers);
}

/* Reading what the mounted resctrl offers. */

/* AMD's "no limit" is this, or on newer processors a higher power of two. */
#define AMD_MIN_UNLIMITED 2048

typedef struct {
	sres_hardware_t *hardware;
	sres_names_t not_decimal; /* resources with a non-decimal value */
	uint64_t *values; /* the root group's schemata */
} reader_t;

/* Returns the number in info/<resource>/<file>, or else the fallback. */
static uint64_t _info(const char *resource, const char *file, int base,
		      uint64_t fallback)
{
	sres_file_read_u64(&fallback, base, NULL,
			   SRES_MOUNT_POINT "/info/%s/%s", resource, file);
	return fallback;
}

static int _info_int(const char *resource, const char *file, int fallback)
{
	uint64_t count = _info(resource, file, 10, fallback);

	return (int) SRES_MIN(count, INT_MAX);
}

static sres_resource_t *_find_resource(sres_hardware_t *hardware,
				       const char *name)
{
	return (sres_resource_t *) sres_hardware_find(hardware, name);
}

/* Returns 2 or 3 for L2, L3 and their CDP halves, and otherwise 0. */
static int _cache_level(const char *name)
{
	if ((name[0] != 'L') || ((name[1] != '2') && (name[1] != '3')))
		return 0;
	if (name[2] && !sres_equal(name + 2, "CODE") &&
	    !sres_equal(name + 2, "DATA"))
		return 0;
	return name[1] - '0';
}

/* Adds a resource and a domain that the root group's schemata names. */
static int _add_domain(void *context, const char *name, int id,
		       const char *text, sres_error_t *err)
{
	reader_t *reader = context;
	sres_resource_t *resource = _find_resource(reader->hardware, name);
	uint64_t value;

	(void) err;
	if (!resource) {
		resource = sres_vec_push(&reader->hardware->resources);
		snprintf(resource->name, sizeof(resource->name), "%s", name);
	}
	if (sres_domains_find(&resource->domains, id) < 0)
		sres_vec_push(&resource->domains)->id = id;
	/* A fallback for a copy of a node's files that lacks cbm_mask. */
	if (_cache_level(name) && sres_parse_u64(text, 16, &value))
		resource->full_mask |= value;
	if (sres_parse_u64(text, 10, &value))
		resource->max_value = SRES_MAX(resource->max_value, value);
	else if (!sres_names_has(&reader->not_decimal, name))
		sres_names_add(&reader->not_decimal, name);
	return 0;
}

/* Sets a cache's size from the bytes that the root group's mask covers. */
static int _add_size(void *context, const char *name, int id, const char *text,
		     sres_error_t *err)
{
	reader_t *reader = context;
	sres_resource_t *cache = _find_resource(reader->hardware, name);
	int index = cache ? sres_domains_find(&cache->domains, id) : -1;
	uint64_t bytes, mask;

	(void) err;
	if ((index < 0) || (cache->kind != SRES_RESOURCE_CACHE))
		return 0;
	mask = reader->values[cache->first_slot + index];
	if (mask && (mask != SRES_UNSET) && sres_parse_u64(text, 10, &bytes))
		cache->domains.at[index].bytes =
			bytes / sres_ways_count(mask) *
			sres_ways_count(cache->full_mask);
	return 0;
}

static void _read_cache_sizes(reader_t *reader, const char *schemata)
{
	char *text = sres_file_read(NULL, SRES_MOUNT_POINT "/size");

	if (!text)
		return;
	reader->values = sres_schemata_new(reader->hardware);
	sres_schemata_read(reader->hardware, schemata, reader->values);
	sres_schemata_scan(text, _add_size, reader);
	free(reader->values);
	free(text);
}

static bool _mounted_with_mbps(void)
{
	sres_mount_t mount;
	bool found;

	sres_mount_probe(&mount, NULL);
	found = sres_mount_has_option(mount.options, "mba_MBps");
	sres_mount_free(&mount);
	return found;
}

/*
 * No file has the unit or the maximum, so infer them. On entry, max_value is
 * the root group's highest value, which an administrator may have lowered.
 */
static void _read_bandwidth_info(sres_resource_t *resource)
{
	uint64_t highest = resource->max_value;
	bool linear = _info(resource->name, "delay_linear", 10,
			    (highest <= 100) || (highest == UINT32_MAX));

	resource->kind = SRES_RESOURCE_BANDWIDTH;
	resource->min_value = _info(resource->name, "min_bandwidth", 10, 0);
	resource->granularity = _info(resource->name, "bandwidth_gran", 10, 1);
	resource->granularity = SRES_MAX(resource->granularity, 1);
	if (!linear && !resource->min_value) {
		resource->unit = SRES_BANDWIDTH_EIGHTH_GBPS;
		resource->max_value = AMD_MIN_UNLIMITED;
		while (resource->max_value < SRES_MIN(highest, UINT32_MAX))
			resource->max_value *= 2;
	} else if ((highest > 100) || _mounted_with_mbps()) {
		resource->unit = SRES_BANDWIDTH_MIBPS;
		resource->min_value = 0;
		resource->max_value = UINT32_MAX;
		resource->granularity = 1;
	} else {
		resource->unit = SRES_BANDWIDTH_PERCENT;
		resource->max_value = 100;
	}
}

/* Returns text like "0=ffff;1=ffff" while AMD's io_alloc is on, or NULL. */
static char *_read_io_alloc(void)
{
	/* Under CDP, both halves have the same. */
	const char *name =
		sres_file_exists(SRES_MOUNT_POINT "/info/L3") ? "L3" : "L3DATA";
	char *state = sres_file_read(NULL, SRES_MOUNT_POINT "/info/%s/io_alloc",
				     name);
	bool enabled = sres_equal(state, "enabled");

	free(state);
	if (!enabled)
		return NULL;
	return sres_file_read(NULL, SRES_MOUNT_POINT "/info/%s/io_alloc_cbm",
			      name);
}

static void _add_io_alloc(sres_hardware_t *hardware)
{
	char *masks = _read_io_alloc();

	sres_vec_for_each (cache, &hardware->resources) {
		if (!masks || !sres_resource_is_l3(cache))
			continue;
		cache->io_alloc = true;
		cache->io_mask = sres_schemata_merge_masks(masks);
	}
	free(masks);
}

static void _read_resource_info(sres_resource_t *resource)
{
	const char *name = resource->name;

	resource->num_closids = _info_int(name, "num_closids", 0);
	resource->full_mask = _info(name, "cbm_mask", 16, resource->full_mask);
	if (resource->full_mask) {
		resource->kind = SRES_RESOURCE_CACHE;
		resource->io_mask = _info(name, "shareable_bits", 16, 0);
		resource->min_ways = _info_int(name, "min_cbm_bits", 1);
		/* Older kernels lack the file. Only AMD takes an empty mask. */
		resource->sparse =
			_info(name, "sparse_masks", 10, !resource->min_ways);
		resource->level = _cache_level(name);
	} else if (sres_equal(name, "MB") || sres_equal(name, "SMBA")) {
		_read_bandwidth_info(resource);
	} else if (sres_equal(name, "MB_HLIM")) {
		resource->kind = SRES_RESOURCE_HARD_LIMIT;
	} else {
		resource->kind = SRES_RESOURCE_OTHER;
	}
}

static int _read_resources(sres_hardware_t *hardware, sres_error_t *err)
{
	reader_t reader = { .hardware = hardware };
	char *text = sres_file_read(err, SRES_MOUNT_POINT "/schemata");

	/* With monitoring alone there is no such file. */
	if (!text)
		return (errno == ENOENT) ? 0 : -1;
	sres_schemata_scan(text, _add_domain, &reader);
	for (size_t i = hardware->resources.count; i--;) {
		sres_resource_t *resource = &hardware->resources.at[i];

		_read_resource_info(resource);
		if ((resource->kind != SRES_RESOURCE_CACHE) &&
		    sres_names_has(&reader.not_decimal, resource->name)) {
			sres_vec_free(&resource->domains);
			sres_vec_remove(&hardware->resources, i);
		}
	}
	_add_io_alloc(hardware);
	sres_hardware_finish(hardware);
	_read_cache_sizes(&reader, text);
	sres_names_free(&reader.not_decimal);
	free(text);
	return 0;
}

/* Copies the L3 domains' CPUs and sizes, or returns false if the ids differ. */
static bool _copy_from_l3(sres_domains_t *domains, const sres_domains_t *l3)
{
	if (domains->count != l3->count)
		return false;
	sres_vec_for_each (domain, domains)
		if (sres_domains_find(l3, domain->id) < 0)
			return false;
	sres_vec_for_each (domain, domains) {
		const sres_domain_t *same_id =
			&l3->at[sres_domains_find(l3, domain->id)];

		sres_bitset_or(&domain->cpus, &same_id->cpus);
		if (!domain->bytes)
			domain->bytes = same_id->bytes;
	}
	return true;
}

static void _map_domains(sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	sres_domains_t *mapped = &hardware->monitored;

	/* Read the L3 topology only once, and copy it to the other domains. */
	if (l3 || (mb && !mapped->count))
		mapped = &_find_resource(hardware, (l3 ? l3 : mb)->name)
				  ->domains;
	sres_topology_map(&hardware->cpus, 3, mapped);
	if ((mapped != &hardware->monitored) &&
	    !_copy_from_l3(&hardware->monitored, mapped))
		sres_topology_map(&hardware->cpus, 3, &hardware->monitored);

	sres_vec_for_each (resource, &hardware->resources) {
		if (&resource->domains == mapped)
			continue;
		if (resource->level == 2) {
			sres_topology_map(&hardware->cpus, 2,
					  &resource->domains);
		} else if (!_copy_from_l3(&resource->domains, mapped)) {
			/* These are memory controllers; every CPU uses them. */
			sres_vec_for_each (domain, &resource->domains)
				sres_bitset_or(&domain->cpus, &hardware->cpus);
		}
	}
}

/* Only AMD allows an empty mask, or counts bandwidth in these units. */
static bool _is_amd(const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	if (mb)
		return mb->unit == SRES_BANDWIDTH_EIGHTH_GBPS;
	return l3 && !l3->min_ways;
}

static bool _is_mpam(const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);

	/*
	 * On MPAM devices can fill every way. AMD may say so too, but unlike
	 * MPAM it allows an empty mask.
	 */
	if (l3)
		return (l3->io_mask == l3->full_mask) && l3->min_ways;
	return sres_file_exists(
		"/sys/devices/system/cpu/cpu0/regs/identification");
}

/*
 * Returns text that changes with the online CPUs, with the modes that can be
 * switched in info/, and with each mount, which creates info/ again.
 */
static char *_read_stamp(void)
{
	char *stamp = sres_file_read(NULL, "/sys/devices/system/cpu/online");

	char *io_alloc = _read_io_alloc();
	struct stat status = { 0 };

	sres_file_stat(&status, SRES_MOUNT_POINT "/info");
	sres_append(&stamp, "%s%s", io_alloc ? io_alloc : "",
		    (sres_counters_are_assigned("L3") ||
		     sres_counters_are_assigned("MB")) ?
			    " mbm_event" :
			    "");
	free(io_alloc);
	sres_append(&stamp, " %ju %jd.%ld", (uintmax_t) status.st_ino,
		    (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);

	return stamp;
}

extern int sres_hardware_refresh(sres_hardware_t *hardware, sres_error_t *err)
{
	char *stamp = hardware->stamp ? _read_stamp() : NULL;
	bool current = stamp && sres_equal(stamp, hardware->stamp);

	free(stamp);
	if (current)
		return 0;
	sres_hardware_free(hardware);
	return sres_hardware_read(hardware, err) ? -1 : 1;
}

extern int sres_hardware_read(sres_hardware_t *hardware, sres_error_t *err)
{
	const sres_resource_t *mb;
	bool mpam;

	*hardware = (sres_hardware_t) { .monitors_per_group = -1,
					.stamp = _read_stamp() };
	sres_topology_read(hardware);
	if (!sres_file_exists(SRES_MOUNT_POINT "/info")) {
		hardware->unmounted = sres_mount_is_missing();
		sres_topology_find_memory(hardware);
		return 0;
	}
	if (_read_resources(hardware, err)) {
		sres_hardware_free(hardware);
		return -1;
	}
	_counter_info_list(hardware);
	_map_domains(hardware);

	mb = sres_hardware_mb(hardware);
	mpam = _is_mpam(hardware);
	if (!mpam && !_is_amd(hardware))
		sres_topology_find_snc(hardware);
	hardware->links_saturate = _is_amd(hardware);
	_find_memory_and_cells(hardware);
	_counter_info_read(_is_amd(hardware), hardware);
	hardware->group_is_budget =
		mb && (mpam || (mb->unit != SRES_BANDWIDTH_PERCENT));
	hardware->soft_ceilings =
		mb && mpam && !sres_hardware_find(hardware, "MB_HLIM");
	/* On MPAM, num_rmids is the control ids times the monitors of each. */
	if (mpam && hardware->num_rmids && hardware->control_groups) {
		int per_id =
			hardware->num_rmids / (hardware->control_groups + 1);

		hardware->monitors_per_group = SRES_MAX(per_id - 1, 0);
	}
	return 0;
}
