/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fixture trees with the files of some kinds of machine. */

#include "testsuite/unit/machines.h"

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/util/bitset.h"
#include "testsuite/unit/harness.h"

#define RESCTRL "/sys/fs/resctrl"
#define CPU "/sys/devices/system/cpu"
#define NODE "/sys/devices/system/node"
#define SOCKETS 2

typedef struct {
	int cpus; /* of one L3 domain */
	const char *l3_ids;
	const char *l3_mask; /* NULL without cache control */
	const char *io_ways;
	const char *mb_ids; /* NULL for those of the L3 */
	const char *mb_root;
	int closids;
	int l2_closids; /* 0 without L2 control */
	int rmids;
	bool amd;
	bool arm;
	bool cdp;
	int snc_nodes; /* in each L3, or 0 */
	variant_t variant;
	int cores; /* in all */
} shape_t;

static const shape_t shapes[] = {
	[ICE_LAKE] = { 4, "0-1", "fff", "c00", NULL, "  100", 15,
		       .rmids = 128 },
	[ICE_LAKE_CDP] = { 4, "0-1", "fff", "c00", NULL, "100", 7, .rmids = 128,
			   .cdp = true },
	[ICE_LAKE_MBPS] = { 4, "0-1", "fff", "c00", NULL, "4294967295", 15,
			    .rmids = 128 },
	[SAPPHIRE_RAPIDS] = { 4, "0-1", "7fff", "6000", NULL, "100", 15, 8,
			      .rmids = 128 },
	[SMALL_GENOA] = { 2, "0-2,4-6", "ffff", "0", NULL, "2048", 16,
			  .rmids = 256, .amd = true },
	[SCARCE_GENOA] = { 2, "0-2,4-6", "ffff", "0", NULL, "2048", 4,
			   .rmids = 8, .amd = true },
	[LARGE_GENOA] = { 8, "0-11,16-27", "ffff", "0", NULL, "2048", 16,
			  .rmids = 256, .amd = true },
	[CASCADE_LAKE] = { 4, "0-1", NULL, NULL, NULL, "100", 8, .rmids = 160 },
	[SPLIT_IO_WAYS] = { 4, "0-1", "fffff", "c0001", NULL, "100", 15,
			    .rmids = 128 },
	[ARM] = { 4, "1-2", "ffff", "ffff", NULL, "100", 32, .rmids = 64,
		  .arm = true },
	[ARM_NUMA] = { 4, "1-2", "ffff", "ffff", "0-2,10,18", "100", 32,
		       .rmids = 64, .arm = true },
	[GRANITE_RAPIDS] = { 6, "0-1", "ffff", "c000", NULL, "100", 15,
			     .rmids = 96, .snc_nodes = 3 },
};

static void _put_number(int number, const char *directory, const char *file)
{
	char *text = sres_format("%d\n", number);

	tree_put(text, "%s/%s", directory, file);
	free(text);
}

static void _put_cores(const shape_t *shape, int first, int count,
		       const char *directory, const char *file)
{
	sres_bitset_t cpus = { 0 };
	char *text;

	for (int core = first; core < first + count; core++) {
		if (!core || (core != shape->variant.offline_cpu))
			sres_bitset_add(&cpus, core);
		if (shape->variant.smt)
			sres_bitset_add(&cpus, shape->cores + core);
	}
	text = sres_bitset_format(&cpus);
	tree_put(text, "%s/%s", directory, file);
	sres_bitset_free(&cpus);
	free(text);
}

static void _put_cache(const shape_t *shape, int cpu, int level, int id,
		       int sharers)
{
	char *directory = sres_format(CPU "/cpu%d/cache/index%d", cpu, level);

	_put_number(level, directory, "level");
	_put_number(id, directory, "id");
	_put_cores(shape, cpu, sharers, directory, "shared_cpu_list");
	tree_put((level == 3) ? "49152K\n" : "2048K\n", "%s/size", directory);
	free(directory);
}

static void _put_snc_nodes(const shape_t *shape)
{
	int each = shape->cpus / shape->snc_nodes, count = shape->cores / each;
	char *nodes = sres_format("0-%d\n", count - 1);

	tree_put(nodes, NODE "/has_cpu");
	for (int node = 0; node < count; node++) {
		char *directory = sres_format(NODE "/node%d", node);

		_put_cores(shape, node * each, each, directory, "cpulist");
		tree_put("0\n",
			 RESCTRL
			 "/mon_data/mon_L3_%02d/mon_sub_L3_%02d/llc_occupancy",
			 node / shape->snc_nodes, node);
		free(directory);
	}
	free(nodes);
}

/* Only the first CPU of each socket and cache gets files. */
static int _put_topology(shape_t *shape)
{
	sres_bitset_t ids = { 0 };
	int cpus = 0, each;

	sres_bitset_parse(&ids, shape->l3_ids, NULL);
	shape->cores = sres_bitset_count(&ids) * shape->cpus;
	sres_bitset_for_each (id, &ids) {
		_put_cache(shape, cpus, 3, id, shape->cpus);
		tree_put("0\n", RESCTRL "/mon_data/mon_L3_%02d/llc_occupancy",
			 id);
		cpus += shape->cpus;
	}
	sres_bitset_free(&ids);
	for (int cpu = 0; shape->l2_closids && (cpu < cpus); cpu += 2)
		_put_cache(shape, cpu, 2, cpu / 2, 2);
	each = cpus / SOCKETS;
	for (int cpu = 0; cpu < cpus; cpu += each) {
		char *directory = sres_format(CPU "/cpu%d/topology", cpu);

		_put_cores(shape, cpu, each, directory, "package_cpus_list");
		free(directory);
	}
	_put_cores(shape, 0, cpus, CPU, "online");
	if (shape->snc_nodes)
		_put_snc_nodes(shape);
	return cpus;
}

static void _add_line(char **schemata, const char *name, const char *list,
		      const char *value)
{
	sres_bitset_t ids = { 0 };
	char separator = ':';

	sres_bitset_parse(&ids, list, NULL);
	sres_append(schemata, "%6s", name);
	sres_bitset_for_each (id, &ids) {
		sres_append(schemata, "%c%d=%s", separator, id, value);
		separator = ';';
	}
	sres_append(schemata, "\n");
	sres_bitset_free(&ids);
}

static void _put_cache_control(const shape_t *shape, char **schemata,
			       const char *name, const char *ids)
{
	char *directory = sres_format(RESCTRL "/info/%s", name);
	bool l2 = sres_equal(name, "L2");
	const char *mask = l2 ? "ffff" : shape->l3_mask;

	tree_put(mask, "%s/cbm_mask", directory);
	tree_put(l2 ? "0" : shape->io_ways, "%s/shareable_bits", directory);
	_put_number(l2 ? shape->l2_closids : shape->closids, directory,
		    "num_closids");
	_put_number(!shape->amd, directory, "min_cbm_bits");
	if (shape->arm || shape->snc_nodes)
		_put_number(1, directory, "sparse_masks");
	_add_line(schemata, name, ids, mask);
	free(directory);
}

static void _write(shape_t *shape)
{
	char *l2_ids = sres_format("0-%d", (_put_topology(shape) / 2) - 1);
	bool intel = !shape->amd && !shape->arm;
	char *schemata = NULL;

	_put_number(shape->closids, RESCTRL "/info/MB", "num_closids");
	_put_number(intel ? 10 : shape->arm, RESCTRL "/info/MB",
		    "min_bandwidth");
	_put_number(intel ? 10 : 1, RESCTRL "/info/MB", "bandwidth_gran");
	_put_number(!shape->amd, RESCTRL "/info/MB", "delay_linear");
	_add_line(&schemata, "MB",
		  shape->mb_ids ? shape->mb_ids : shape->l3_ids,
		  shape->mb_root);
	if (shape->l2_closids)
		_put_cache_control(shape, &schemata, "L2", l2_ids);
	if (shape->cdp) {
		_put_cache_control(shape, &schemata, "L3DATA", shape->l3_ids);
		_put_cache_control(shape, &schemata, "L3CODE", shape->l3_ids);
	} else if (shape->l3_mask) {
		_put_cache_control(shape, &schemata, "L3", shape->l3_ids);
	}
	tree_put(schemata, RESCTRL "/schemata");
	_put_number(shape->rmids, RESCTRL "/info/L3_MON", "num_rmids");
	tree_put("llc_occupancy\nmbm_total_bytes\nmbm_total_bytes_config\n",
		 RESCTRL "/info/L3_MON/mon_features");
	free(schemata);
	free(l2_ids);
}

extern void machine_write_variant(machine_t machine, variant_t variant)
{
	shape_t shape = shapes[machine];

	shape.variant = variant;
	if (variant.io_ways)
		shape.io_ways = variant.io_ways;
	_write(&shape);
}

extern void machine_write(machine_t machine)
{
	machine_write_variant(machine, (variant_t) { 0 });
}

extern void machine_read(sres_hardware_t *hardware)
{
	sres_error_t err = { 0 };

	ck_assert_msg(!sres_hardware_read(hardware, &err), "%s", err.text);
}
