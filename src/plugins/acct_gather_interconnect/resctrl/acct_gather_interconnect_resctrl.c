/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Live figures of task/resctrl, for sstat and for --profile=network. */

#include <dlfcn.h>

#include "src/plugins/task/resctrl/live.h"
#include "src/plugins/task/resctrl/tres.h"

#define MEBIBYTE (1024.0 * 1024.0)

SRES_EXPORT const char plugin_name[] = "AcctGatherInterconnect resctrl plugin";
SRES_EXPORT const char plugin_type[] = "acct_gather_interconnect/resctrl";
SRES_EXPORT const uint32_t plugin_version = SLURM_VERSION_NUMBER;

typedef union {
	uint64_t count;
	double amount;
} field_t;

/* The first four are those of Slurm's own interconnect plugins. */
static acct_gather_profile_dataset_t fields[] = {
	{ "PacketsIn", PROFILE_FIELD_UINT64 },
	{ "PacketsOut", PROFILE_FIELD_UINT64 },
	{ "InMB", PROFILE_FIELD_DOUBLE },
	{ "OutMB", PROFILE_FIELD_DOUBLE },
	{ "MemoryMB", PROFILE_FIELD_DOUBLE },
	{ "RemoteMemoryMB", PROFILE_FIELD_DOUBLE },
	{ "CacheMB", PROFILE_FIELD_DOUBLE },
	{ NULL, PROFILE_FIELD_NOT_SET },
};

/* Slurm may load the task plugin after this one, or not at all. */
static bool _read_live(sres_live_t *live)
{
	void *library = dlopen(SRES_LIVE_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	__typeof__(sres_live_usage) *function;
	bool measured;

	if (!library)
		return false;
	function = dlsym(library, SRES_LIVE_SYMBOL);
	measured = function && function(live);
	dlclose(library);
	return measured;
}

SRES_EXPORT int init(void)
{
	if (running_in_slurmd() && !xstrstr(slurm_conf.task_plugin, "resctrl"))
		error("%s has nothing to show without task/resctrl in TaskPlugin",
		      plugin_type);
	return SLURM_SUCCESS;
}

static uint64_t _share_per_task(uint64_t figure, uint64_t callers)
{
	return (figure == SRES_UNKNOWN) ? figure :
					  (figure / SRES_MAX(callers, 1));
}

/*
 * Slurm asks for each task, without saying which, and adds the answers up. So
 * each gets an equal share of the step's figures.
 */
SRES_EXPORT int acct_gather_interconnect_p_get_data(acct_gather_data_t *data)
{
	sres_live_t live;

	if (!data || !_read_live(&live))
		return SLURM_SUCCESS;
	for (int tres = 0; tres < SRES_TRES_COUNT; tres++) {
		sres_tres_value_t value = sres_tres_value(tres, &live.totals);
		int slot = sres_tres_position(tres);

		if (slot < 0)
			continue;
		data[slot].size_read = _share_per_task(value.in, live.callers);
		data[slot].size_write =
			_share_per_task(value.out, live.callers);
	}
	return SLURM_SUCCESS;
}

/* Returns the rise since *last, and updates *last if now is known. */
static uint64_t _rise(uint64_t *last, uint64_t now)
{
	uint64_t rise;

	if (now == SRES_UNKNOWN)
		return SRES_UNKNOWN;
	rise = now - SRES_MIN(*last, now);
	*last = now;
	return rise;
}

/* Profiles lack null and InfluxDB refuses NaN: unknown is -1, or 0 packets. */
static field_t _mebibytes(uint64_t bytes)
{
	return (field_t) { .amount = (bytes == SRES_UNKNOWN) ?
					     -1 :
					     ((double) bytes / MEBIBYTE) };
}

static field_t _packets(uint64_t count)
{
	return (field_t) { .count = (count == SRES_UNKNOWN) ? 0 : count };
}

static int _add_sample(int dataset, const sres_totals_t *now)
{
	static sres_totals_t last;
	field_t sample[SRES_COUNT(fields) - 1] = {
		_packets(_rise(&last.rx_packets, now->rx_packets)),
		_packets(_rise(&last.tx_packets, now->tx_packets)),
		_mebibytes(_rise(&last.rx_bytes, now->rx_bytes)),
		_mebibytes(_rise(&last.tx_bytes, now->tx_bytes)),
		_mebibytes(_rise(&last.memory_bytes, now->memory_bytes)),
		_mebibytes(_rise(&last.memory_remote_bytes,
				 now->memory_remote_bytes)),
		_mebibytes(now->cache_bytes),
	};

	return acct_gather_profile_g_add_sample_data(dataset, sample,
						     time(NULL));
}

/* One thread calls this, at the network interval of --acctg-freq. */
SRES_EXPORT int acct_gather_interconnect_p_node_update(void)
{
	static bool created;
	static int dataset;
	uint32_t profile = 0;
	sres_live_t live;

	acct_gather_profile_g_get(ACCT_GATHER_PROFILE_RUNNING, &profile);
	if (!(profile & ACCT_GATHER_PROFILE_NETWORK) || !_read_live(&live))
		return SLURM_SUCCESS;
	if (!created) {
		created = true;
		dataset = acct_gather_profile_g_create_dataset(
			"Network", NO_PARENT, fields);
		if (dataset < 0)
			error("%s: cannot create the profile's Network series",
			      plugin_type);
	}
	return (dataset < 0) ? SLURM_ERROR : _add_sample(dataset, &live.totals);
}

/* Its settings are in resctrl.yaml, so it has none in acct_gather.conf. */

SRES_EXPORT void
acct_gather_interconnect_p_conf_options(UNUSED s_p_options_t **options,
					UNUSED int *count)
{
}

SRES_EXPORT void
acct_gather_interconnect_p_conf_set(UNUSED s_p_hashtbl_t *table)
{
}

SRES_EXPORT void
acct_gather_interconnect_p_conf_values(UNUSED struct xlist **values)
{
}
