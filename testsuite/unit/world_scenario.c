/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random jobs, steps and changes of configuration, from a seed. */

#include "testsuite/unit/world.h"

#define PICK(world, table) (table)[world_random(world, SRES_COUNT(table))]

typedef struct {
	uint32_t id;
	sres_bitset_t cpus;
	spec_t spec; /* what all its steps have in common */
} job_t;

typedef struct {
	world_t *world;
	SRES_VEC(job_t) jobs;
	uint32_t next_job;
	bool unconfined;
	bool oversubscribed;
} play_t;

static const char *const classes[] = {
	NULL,	   NULL,   "gpu", "background", "changing", "nearby",
	"latency", "pool", "raw", "share",	"capped",   "rated",
};

static const char *const options[] = {
	NULL,
	NULL,
	NULL,
	"private_cache=fair",
	"private_cache=fair,strict",
	"private_cache=1way",
	"private_cache=3ways,max_bandwidth=50%",
	"private_cache=100%",
	"max_cache=2ways",
	"max_cache=fair",
	"max_cache=100%,max_bandwidth=100%",
	"max_bandwidth=20%",
	"max_bandwidth=8GB/s",
	"class=latency",
	"class=background,private_cache=2ways",
};

static void _configure(play_t *play)
{
	static const char *const allowances[] = { "fair", "50%", "100%" };
	static const int percents[] = { 20, 50, 90 };
	world_t *world = play->world;
	char *yaml =
		sres_format("max_private_cache: %s\n", PICK(world, allowances));
	int percent = PICK(world, percents);

	sres_append(
		&yaml,
		"domain_bandwidth: 60GB/s\n"
		"classes:\n"
		"- {name: gpu, allow: {}}\n"
		"- {name: background, max_cache: 25%%, max_bandwidth: 30%%, allow: {}}\n"
		"- {name: changing, max_cache: %d%%, allow: {}}\n"
		"- {name: latency, private_cache: 25%%, allow: {}}\n",
		percent);
	/* With few ids, these would leave none for anything else. */
	if (world->hardware.control_groups > 5)
		sres_append(
			&yaml,
			"- {name: nearby, max_cache: 20%%, max_bandwidth: 20%%, only_on_sockets_with: gpu, allow: {}}\n"
			"- {name: pool, pooled: true, private_cache: 2ways, max_bandwidth: 40%%, allow: {}}\n"
			"- {name: raw, schemata: \"L3:0=3c;1=3\\nL2:1=f\\nMB:1=50\", allow: {}}\n");
	if (world->hardware.control_groups > 7)
		sres_append(
			&yaml,
			"- {name: share, max_cache: fair, allow: {}}\n"
			"- {name: capped, pooled: true, max_cache: 34%%, allow: {}}\n");
	if ((world->hardware.control_groups > 9) &&
	    world->settings.throttle.rates.count)
		sres_append(
			&yaml,
			"- {name: rated, max_bandwidth: 12GB/s, allow: {}}\n");
	world_configure(world, yaml);
	free(yaml);
}

static void _take_cpu(const play_t *play, sres_bitset_t *cpus, int cpu)
{
	bool taken = !sres_bitset_has(&play->world->cpus, cpu);

	sres_vec_for_each (job, &play->jobs)
		taken |= !play->oversubscribed &&
			 sres_bitset_has(&job->cpus, cpu);
	if (!taken)
		sres_bitset_add(cpus, cpu);
}

/* Mostly a few neighbors, sometimes anywhere, or all that are free nearby. */
static void _pick_cpus(play_t *play, sres_bitset_t *cpus)
{
	world_t *world = play->world;
	const sres_domains_t *domains = &world->hardware.monitored;
	int total = sres_bitset_count(&world->hardware.cpus) + 1;
	int cpu = (int) world_random(world, total);
	int stride = world_random(world, 5) ? 1 : (total / 3) + 1;

	if (!play->jobs.count && !world_random(world, 4)) {
		sres_bitset_or(cpus, &world->cpus);
	} else if (!world_random(world, 12)) {
		const sres_domain_t *domain =
			&domains->at[world_random(world, domains->count)];

		sres_bitset_for_each (each, &domain->cpus)
			_take_cpu(play, cpus, each);
	}
	for (int left = 1 + (int) world_random(world, 4); left; left--) {
		_take_cpu(play, cpus, cpu);
		cpu = (cpu + stride) % total;
	}
}

/* Slurm may give a job a CPU that is offline. Returns -1 if all of them are. */
static int _first_online(const world_t *world, const sres_bitset_t *cpus)
{
	sres_bitset_for_each (cpu, cpus)
		if (sres_bitset_has(&world->hardware.cpus, cpu))
			return cpu;
	return -1;
}

static bool _start_step(play_t *play, const job_t *job, const char *name,
			bool idle)
{
	world_t *world = play->world;
	char *cpus = sres_bitset_format(&job->cpus);
	char *one = sres_format("%d", _first_online(world, &job->cpus));
	spec_t spec = job->spec;
	bool running;

	spec.cpus = cpus;
	spec.name = name;
	spec.idle = idle;
	if (!name) {
		spec.option = PICK(world, options);
		spec.step_cpus = world_random(world, 2) ? one : NULL;
	}
	running = world_start(world, spec)->running;
	free(cpus);
	free(one);
	return running;
}

static bool _start_job(play_t *play)
{
	world_t *world = play->world;
	job_t job = { .id = ++play->next_job };

	_pick_cpus(play, &job.cpus);
	if (_first_online(world, &job.cpus) < 0) {
		sres_bitset_free(&job.cpus);
		return false;
	}
	job.spec.job = job.id;
	job.spec.class = PICK(world, classes);
	job.spec.job_option = PICK(world, options);
	job.spec.unconfined = play->unconfined;
	job.spec.oversubscribed = play->oversubscribed;
	job.spec.exclusive = !play->oversubscribed &&
			     sres_bitset_equal(&job.cpus, &world->cpus);
	*sres_vec_push(&play->jobs) = job;
	if (world_random(world, 2))
		_start_step(play, &job, SRES_STEP_EXTERN, true);
	return _start_step(play, &job, NULL, false);
}

/* An ssh session, if the job has an extern step that is still idle. */
static bool _adopt(play_t *play, const job_t *job)
{
	sres_vec_for_each (each, &play->world->steps) {
		step_t *step = *each;

		if ((step->real.id.job == job->id) && !step->running &&
		    sres_equal(step->real.id.step, SRES_STEP_EXTERN)) {
			world_adopt(play->world, step, job->spec);
			return step->running;
		}
	}
	return false;
}

static void _end_job(play_t *play, size_t index)
{
	world_t *world = play->world;
	job_t *job = &play->jobs.at[index];

	for (size_t i = world->steps.count; i--;)
		if (world->steps.at[i]->real.id.job == job->id)
			world_end(world, world->steps.at[i]);
	sres_bitset_free(&job->cpus);
	sres_vec_remove(&play->jobs, index);
}

static bool _move(play_t *play)
{
	world_t *world = play->world;
	unsigned int dice = world_random(world, 100);
	size_t index;

	if (!play->jobs.count || (dice < 35))
		return _start_job(play);
	index = world_random(world, play->jobs.count);
	if (dice < 55)
		return _start_step(play, &play->jobs.at[index], NULL, false);
	if (dice < 60)
		return _adopt(play, &play->jobs.at[index]);
	if (dice < 78) {
		_end_job(play, index);
	} else if (dice < 81) {
		_configure(play);
	} else if (dice < 85) {
		world_recover(world);
	} else if (world->steps.count) {
		step_t *step =
			world->steps
				.at[world_random(world, world->steps.count)];

		if (!sres_equal(step->real.id.step, SRES_STEP_EXTERN))
			world_end(world, step);
	}
	return false;
}

extern int world_play(world_t *world, int moves)
{
	play_t play = { .world = world, .unconfined = !world_random(world, 5) };
	int started = 0;

	play.oversubscribed = !world_random(world, 4);
	_configure(&play);
	for (int move = 0; move < moves; move++)
		started += _move(&play);
	while (play.jobs.count)
		_end_job(&play, 0);
	sres_vec_free(&play.jobs);
	return started;
}
