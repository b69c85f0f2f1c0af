/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What info, check and plan show about GPUs and CPU frequency. */

#include "src/sresctrl/node/node.h"

#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/gpu/gpu.h"
#include "src/resctrl/util/file.h"

static const sres_field_t gpu_columns[] = {
	SRES_COLUMN("index", "GPU", SRES_CELL_NUMBER,
		    "among the node's gpu GRES"),
	SRES_COLUMN("device", "DEVICE", SRES_CELL_TEXT, "its file"),
	SRES_JSON_ONLY("pci"),
	SRES_COLUMN("name", "NAME", SRES_CELL_TEXT,
		    "as Slurm spells a GRES type"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "near it; null if unknown"),
	SRES_COLUMN("cpus_from", "FROM", SRES_CELL_TEXT,
		    "gres for Cores= or AutoDetect, else sysfs"),
	SRES_COLUMN("sockets", "SOCKETS", SRES_CELL_TEXT, "of those CPUs"),
	SRES_COLUMN("domains", "DOMAINS", SRES_CELL_TEXT,
		    "their last-level caches"),
	SRES_COLUMN("graphics_mhz", "GRAPHICS MHZ",
		    SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "its clocks at the highest memory clock, from NVML"),
	SRES_COLUMN("memory_mhz", "MEMORY MHZ", SRES_CELL_TEXT,
		    "its memory clocks"),
	SRES_JSON_ONLY("clocks_error"),
	{ 0 },
};

static const sres_field_t cpufreq_columns[] = {
	SRES_COLUMN("driver", "CPUFREQ", SRES_CELL_TEXT, "the kernel's driver"),
	SRES_COLUMN("cpus", "CPUS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "that are alike in all of this"),
	SRES_COLUMN("min_khz", "MIN KHZ", SRES_CELL_NUMBER, "of the hardware"),
	SRES_COLUMN("max_khz", "MAX KHZ", SRES_CELL_NUMBER, "of the hardware"),
	SRES_COLUMN("governors", "GOVERNORS", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "those that are loaded"),
	{ 0 },
};

const sres_table_t sres_gpu_table = { "gpus", gpu_columns };
const sres_table_t sres_cpufreq_table = { "cpufreq", cpufreq_columns };

typedef struct {
	sres_gpu_map_t map;
	sres_gpu_clocks_t *clocks; /* one for each GPU; empty if unknown */
	char **errors; /* for each GPU, why its clocks are unknown; or NULL */
} gpus_t;

static void _read_clocks(gpus_t *gpus)
{
	sres_nvml_t *nvml = NULL;
	sres_error_t err;
	bool tried = false;

	for (size_t i = 0; i < gpus->map.gpus.count; i++) {
		const sres_gpu_t *gpu = &gpus->map.gpus.at[i];

		if (!gpu->pci)
			continue;
		if (!tried)
			nvml = sres_nvml_open(SRES_NVML_LIBRARY, &err);
		tried = true;
		if (!nvml ||
		    sres_nvml_clocks(nvml, gpu->pci, &gpus->clocks[i], &err))
			gpus->errors[i] = sres_strdup(err.text);
	}
	sres_nvml_close(nvml);
}

/* Reads slurmd's list from the ledger, or without one, asks the kernel. */
static void _read_gpus(const sres_args_t *args, const sres_hardware_t *hardware,
		       gpus_t *gpus)
{
	sres_gpu_map_t *map = &gpus->map;
	char *node = sres_node_name(args);

	*gpus = (gpus_t) { 0 };
	if (sres_ledger_read(&sres_gpu_map_records, node, map, NULL)) {
		sres_gpus_discover(&map->gpus);
		sres_gpu_default_mask(hardware, &map->scheduled);
		if (!sres_bitset_empty(&map->scheduled))
			sres_gpus_mask(&map->gpus, &map->scheduled, hardware);
	}
	gpus->clocks = sres_alloc(map->gpus.count, sizeof(*gpus->clocks));
	gpus->errors = sres_alloc(map->gpus.count, sizeof(char *));
	if (!*sres_prefix())
		_read_clocks(gpus);
	free(node);
}

static void _free_gpus(gpus_t *gpus)
{
	for (size_t i = 0; i < gpus->map.gpus.count; i++) {
		sres_gpu_clocks_free(&gpus->clocks[i]);
		free(gpus->errors[i]);
	}
	free(gpus->clocks);
	free(gpus->errors);
	sres_gpu_map_free(&gpus->map);
}

static void _put_gpu(json_object *rows, const gpus_t *gpus, size_t index,
		     const sres_hardware_t *hardware)
{
	const sres_gpu_t *gpu = &gpus->map.gpus.at[index];
	const sres_gpu_clocks_t *clocks = &gpus->clocks[index];
	sres_gpu_place_t place = sres_gpu_place(gpu);
	json_object *row = sres_json_put(
		rows, NULL, sres_fields_encode(sres_gpu_place_fields, &place));
	size_t count = clocks->memory.count;
	sres_domain_ids_t ids = { 0 };

	sres_vec_for_each (domain, sres_l3_domains(hardware))
		if (sres_bitset_overlap(&domain->cpus, &gpu->cpus))
			sres_domain_ids_add(&ids, domain->id);
	sres_row_put_and_free(row, "domains",
			      ids.count ? sres_domain_ids_format(&ids) : NULL);
	sres_row_put_and_free(
		row, "graphics_mhz",
		count ? sres_clocks_format(&clocks->graphics[count - 1]) :
			NULL);
	sres_row_put_and_free(row, "memory_mhz",
			      count ? sres_clocks_format(&clocks->memory) :
				      NULL);
	sres_json_put_string(row, "clocks_error", gpus->errors[index]);
	sres_fields_free(sres_gpu_place_fields, &place);
	sres_vec_free(&ids);
}

static bool _same_driver_and_range(const sres_cpufreq_policy_t *a,
				   const sres_cpufreq_policy_t *b)
{
	return sres_equal(a->driver, b->driver) &&
	       (a->hardware_min == b->hardware_min) &&
	       (a->hardware_max == b->hardware_max);
}

/* Finds the policies, and merges those with the same driver and range. */
static void _find_distinct_policies(const sres_bitset_t *cpus,
				    sres_cpufreq_policies_t *policies)
{
	sres_cpufreq_find(cpus, policies);
	for (size_t i = policies->count; i-- > 0;) {
		size_t first = 0;

		while (!_same_driver_and_range(&policies->at[first],
					       &policies->at[i]))
			first++;
		if (first == i)
			continue;
		sres_bitset_or(&policies->at[first].cpus,
			       &policies->at[i].cpus);
		sres_fields_free(sres_cpufreq_policy_fields, &policies->at[i]);
		sres_vec_remove(policies, i);
	}
}

extern void sres_devices_put(const sres_args_t *args,
			     const sres_hardware_t *hardware,
			     json_object *answer)
{
	json_object *rows = sres_json_put_array(answer, sres_gpu_table.title);
	sres_cpufreq_policies_t policies = { 0 };
	gpus_t gpus;

	_read_gpus(args, hardware, &gpus);
	for (size_t i = 0; i < gpus.map.gpus.count; i++)
		_put_gpu(rows, &gpus, i, hardware);
	_free_gpus(&gpus);

	rows = sres_json_put_array(answer, sres_cpufreq_table.title);
	_find_distinct_policies(&hardware->cpus, &policies);
	sres_vec_for_each (policy, &policies) {
		json_object *row = sres_row_add(&sres_cpufreq_table, rows);

		sres_json_put_string(row, "driver", policy->driver);
		sres_json_put_bitset(row, "cpus", &policy->cpus);
		if (policy->hardware_max) {
			sres_json_put_u64(row, "min_khz", policy->hardware_min);
			sres_json_put_u64(row, "max_khz", policy->hardware_max);
		}
		sres_json_put_names(row, "governors", &policy->governors);
	}
	sres_cpufreq_policies_free(&policies);
}

/* Adds the text unless the list has it already, and frees it. */
static void _add_once(sres_names_t *names, char *text)
{
	if (!sres_names_has(names, text))
		sres_names_add(names, text);
	free(text);
}

/* Frees the list. Returns NULL if it was empty. */
static char *_join_and_free(sres_names_t *names)
{
	char *text = names->count ? sres_names_join(names, "; ") : NULL;

	sres_names_free(names);
	return text;
}

/* Describes what a cpu_freq would set on these CPUs, or returns NULL. */
static char *_predict_cpu_freq(const sres_bitset_t *cpus, const char *text,
			       sres_notices_t *problems)
{
	sres_cpufreq_policies_t policies = { 0 };
	sres_names_t results = { 0 };
	sres_cpu_freq_t spec;

	if (!text || sres_cpu_freq_parse(text, &spec, NULL))
		return NULL;
	_find_distinct_policies(cpus, &policies);
	if (!policies.count)
		sres_notice(problems, SRES_NOTICE_WARNING,
			    "cpu_freq is left out: this node has no cpufreq");
	sres_vec_for_each (policy, &policies) {
		/* Ignore the current limits: a step may have set them. */
		sres_frequency_record_t idle = {
			.original = { "the node's governor",
				      policy->hardware_min,
				      policy->hardware_max, 0, "" },
			.lowest = SRES_MIN(policy->hardware_min,
					   policy->hardware_max),
			.highest = policy->hardware_max,
		};
		sres_frequency_mismatch_t gaps;
		sres_cpufreq_settings_t wanted =
			sres_frequency_resolve(&idle, policy, &spec, &gaps);

		_add_once(&results, sres_cpufreq_describe(&wanted));
		if (gaps.no_governor)
			sres_notice(problems, SRES_NOTICE_WARNING,
				    "cpu_freq: this node has no governor %s",
				    spec.governor);
		if (gaps.out_of_range)
			sres_notice(
				problems, SRES_NOTICE_WARNING,
				"cpu_freq: %s is outside this node's %u-%u kHz",
				text, gaps.lowest, gaps.highest);
	}
	sres_cpufreq_policies_free(&policies);
	return _join_and_free(&results);
}

/* Returns the index of the clock that Slurm would choose. */
static size_t _choose_clock(sres_freq_t freq, const sres_clocks_t *clocks,
			    const char *kind, sres_notices_t *problems)
{
	uint32_t mhz = sres_gpu_freq_pick(freq, clocks->at, clocks->count);
	uint32_t highest = clocks->at[clocks->count - 1];
	size_t index = 0;

	if ((freq.level == SRES_FREQ_NUMBER) &&
	    ((freq.number < clocks->at[0]) || (freq.number > highest)))
		sres_notice(
			problems, SRES_NOTICE_WARNING,
			"gpu_freq: %u MHz is outside the %s clocks of a GPU here, %u-%u MHz",
			freq.number, kind, clocks->at[0], highest);
	while (clocks->at[index] != mhz)
		index++;
	return index;
}

/* Describes what a gpu_freq would set on the GPUs, or returns NULL. */
static char *_predict_gpu_freq(const sres_args_t *args,
			       const sres_hardware_t *hardware,
			       const char *text, sres_notices_t *problems)
{
	sres_names_t results = { 0 };
	sres_gpu_freq_t spec;
	gpus_t gpus;

	if (!text || sres_gpu_freq_parse(text, &spec, NULL))
		return NULL;
	_read_gpus(args, hardware, &gpus);
	for (size_t i = 0; i < gpus.map.gpus.count; i++) {
		const sres_gpu_clocks_t *clocks = &gpus.clocks[i];
		const char *name = gpus.map.gpus.at[i].name;
		const sres_clocks_t *offered;
		size_t memory, graphics;

		if (!clocks->memory.count)
			continue;
		memory = _choose_clock(spec.memory, &clocks->memory, "memory",
				       problems);
		offered = &clocks->graphics[memory];
		graphics = _choose_clock(spec.graphics, offered, "graphics",
					 problems);
		_add_once(&results,
			  sres_format("%u MHz, memory %u MHz%s%s",
				      offered->at[graphics],
				      clocks->memory.at[memory],
				      name ? " on " : "", name ? name : ""));
	}
	_free_gpus(&gpus);
	return _join_and_free(&results);
}

extern void sres_devices_check_places(const sres_args_t *args,
				      sres_notices_t *warnings)
{
	char *node = sres_node_name(args);
	sres_gpu_map_t map = { 0 };

	sres_ledger_read(&sres_gpu_map_records, node, &map, NULL);
	sres_vec_for_each (gpu, &map.gpus) {
		char *text = sres_gpu_contradiction(gpu);

		if (text)
			sres_notice(warnings, SRES_NOTICE_WARNING, "%s", text);
		free(text);
	}
	sres_gpu_map_free(&map);
	free(node);
}

extern void sres_devices_check(const sres_args_t *args,
			       const sres_node_config_t *config,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings)
{
	sres_devices_check_places(args, warnings);
	sres_vec_for_each (class, &config->file->classes) {
		sres_notices_t problems = { 0 };

		if (!sres_settings_class(&config->settings, class->class.name))
			continue;
		/* Only the problems are needed here. */
		free(_predict_cpu_freq(&hardware->cpus, class->class.cpu_freq,
				       &problems));
		free(_predict_gpu_freq(args, hardware, class->class.gpu_freq,
				       &problems));
		sres_vec_for_each (problem, &problems)
			sres_notice(warnings, problem->level,
				    "%s:%d: class %s: %s", config->file->path,
				    class->line, class->class.name,
				    problem->text);
		sres_notices_free(&problems);
	}
}

extern void sres_devices_plan(const sres_args_t *args,
			      const sres_hardware_t *hardware,
			      const sres_class_t *class,
			      const sres_bitset_t *cpus, json_object *answer)
{
	sres_row_put_and_free(answer, "cpu_freq_given",
			      _predict_cpu_freq(cpus, class->cpu_freq, NULL));
	sres_row_put_and_free(
		answer, "gpu_freq_given",
		_predict_gpu_freq(args, hardware, class->gpu_freq, NULL));
}
