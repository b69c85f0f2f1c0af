/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What must hold after every operation, judged from the kernel's side. */

#include <inttypes.h>
#include <string.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "testsuite/unit/world.h"

extern bool step_runs_in(const step_t *step, const sres_domain_t *domain)
{
	return step->running &&
	       (!step->confined ||
		sres_bitset_overlap(&step->cpus, &domain->cpus));
}

/* Whether they fill the same cache, or under SNC the same part of it. */
extern bool steps_meet_in(const step_t *a, const step_t *b,
			  const sres_domain_t *domain)
{
	bool meet = !domain->snc_nodes.count || !a->confined || !b->confined;

	sres_vec_for_each (node, &domain->snc_nodes)
		meet |= sres_bitset_overlap(node, &a->cpus) &&
			sres_bitset_overlap(node, &b->cpus);
	return meet;
}

/* Whether Slurm can give no other job a CPU that fills its part of a cache. */
extern bool step_has_cache_to_itself(const world_t *world, const step_t *step,
				     const sres_domain_t *domain)
{
	step_t job = { .confined = true, .cpus = step->job_cpus };
	bool alone = step->confined && !step->oversubscribed;

	sres_bitset_for_each (cpu, &domain->cpus) {
		step_t other = { .confined = true };

		sres_bitset_add(&other.cpus, cpu);
		if (sres_bitset_has(&world->cpus, cpu) &&
		    !sres_bitset_has(&job.cpus, cpu) &&
		    steps_meet_in(&job, &other, domain))
			alone = false;
		sres_bitset_free(&other.cpus);
	}
	return alone;
}

extern const sres_group_t *world_group_of(const world_t *world,
					  const step_t *step)
{
	const sres_group_t *group =
		sres_groups_find(&world->groups, step->real.grant.control);

	if (!group)
		world_fail("step %s has lost its group '%s'", step->real.name,
			   step->real.grant.control);
	return group;
}

static const sres_class_t *_class(const world_t *world, const step_t *step)
{
	if (step->exclusive)
		return NULL;
	return sres_settings_class(&world->settings, step->real.grant.class);
}

static bool _same_pool(const world_t *world, const step_t *step,
		       const char *class)
{
	const sres_class_t *own = _class(world, step);

	return own && own->pooled && sres_equal(own->name, class);
}

/*
 * A group that jobs in other domains share also holds this one's ways, from its
 * claim until the plan after that has ended.
 */
static bool _serves(const world_t *world, const sres_group_t *group,
		    const step_t *step)
{
	char *job = sres_format("%s %u", group->name, step->real.id.job);
	char *pool = sres_format(
		"%s %s", group->name,
		step->real.grant.class ? step->real.grant.class : "");
	bool found = sres_names_has(&world->served, job) ||
		     (_same_pool(world, step, step->real.grant.class) &&
		      sres_names_has(&world->served, pool));

	free(job);
	free(pool);
	return found;
}

static void _check_private(const world_t *world, const step_t *step,
			   const sres_domain_t *domain, size_t slot)
{
	uint64_t ways = world_group_of(world, step)->values[slot];

	if (!step->real.grant.class &&
	    (sres_ways_count(ways) !=
	     sres_ways_count(step->real.grant.values[slot])))
		world_fail("the private ways of step %s have changed in size",
			   step->real.name);
	if (ways & world->groups.at[0].values[slot])
		world_fail("the root has private ways of step %s",
			   step->real.name);
	sres_vec_for_each (each, &world->steps) {
		const step_t *other = *each;

		if (!other->running || !steps_meet_in(step, other, domain) ||
		    (other->real.id.job == step->real.id.job) ||
		    _same_pool(world, step, other->real.grant.class) ||
		    !(world_group_of(world, other)->values[slot] & ways))
			continue;
		if (step_runs_in(other, domain) ||
		    !_serves(world, world_group_of(world, other), step))
			world_fail(
				"'%s' of step %s has private ways of step %s",
				other->real.grant.control, other->real.name,
				step->real.name);
	}
}

static bool _condition_met(const world_t *world, const sres_class_t *class,
			   const sres_domain_t *domain)
{
	if (!class->only_on_sockets_with.count)
		return true;
	sres_vec_for_each (socket, &world->hardware.sockets)
		sres_vec_for_each (other, &world->steps)
			if (!world->unsettled && (*other)->running &&
			    sres_bitset_overlap(socket, &domain->cpus) &&
			    sres_bitset_overlap(socket, &(*other)->cpus) &&
			    sres_names_has(&class->only_on_sockets_with,
					   (*other)->real.grant.class))
				return true;
	return false;
}

/* These tests leave min_shared_cache at 2 ways. */
static uint64_t _fair_share(const world_t *world, const sres_bitset_t *cpus,
			    const sres_resource_t *cache,
			    const sres_domain_t *domain)
{
	int ways = sres_ways_count(cache->full_mask);
	int io = sres_ways_count(cache->io_mask) % ways;
	int held = sres_bitset_count_common(cpus, &domain->cpus);
	int all = sres_bitset_count_common(&world->cpus, &domain->cpus);

	sres_vec_for_each (node, &domain->snc_nodes)
		if (held && !sres_bitset_overlap(node, cpus))
			all -= sres_bitset_count_common(&world->cpus, node);

	if (!held && (cpus == &world->moving_cpus))
		return 0;
	if (!held || (held < all))
		ways = (ways - SRES_MAX(io, 2)) * held / SRES_MAX(all, 1);
	return SRES_MAX(ways, 1);
}

/* The sum over the jobs that the step's group serves. */
static uint64_t _fair_shares(const world_t *world, const step_t *step,
			     const sres_resource_t *cache,
			     const sres_domain_t *domain)
{
	uint64_t sum = _fair_share(world, &step->job_cpus, cache, domain) +
		       _fair_share(world, &world->moving_cpus, cache, domain);
	sres_bitset_t counted = { 0 };

	sres_bitset_add(&counted, (int) step->real.id.job);
	sres_vec_for_each (each, &world->steps) {
		const step_t *other = *each;

		if (sres_bitset_has(&counted, (int) other->real.id.job) ||
		    !sres_bitset_overlap(&other->job_cpus, &domain->cpus) ||
		    !_serves(world, world_group_of(world, step), other))
			continue;
		sres_bitset_add(&counted, (int) other->real.id.job);
		sum += _fair_share(world, &other->job_cpus, cache, domain);
	}
	sres_bitset_free(&counted);
	return sum;
}

/* Other ceilings of the classes in these tests are in percent. */
static uint64_t _ceiling(const world_t *world, const sres_class_t *class,
			 const sres_resource_t *resource)
{
	uint64_t percent = class->limits.max_bandwidth.value / 100;
	uint64_t bytes = world->settings.domain_bandwidth * percent / 100;

	if (sres_resource_is_l3(resource) && class->limits.max_cache.unit)
		return sres_ways_count(resource->full_mask) *
		       class->limits.max_cache.value / 10000;
	if (!sres_equal(resource->name, "MB") || !percent)
		return UINT64_MAX;
	if (resource->unit == SRES_BANDWIDTH_PERCENT)
		return percent;
	return (resource->unit == SRES_BANDWIDTH_MIBPS) ? (bytes >> 20) :
							  (bytes / 125000000);
}

/* A ceiling in GB/s on throttled cores. 10% is the tightest that there is. */
static uint64_t _most_percent(const world_t *world, const step_t *step,
			      uint64_t ceiling, const sres_domain_t *domain)
{
	int cores = sres_bitset_count_common(&step->job_cpus, &domain->cpus);

	return SRES_MAX(100 * ceiling / (world->core_rate * SRES_MAX(cores, 1)),
			10);
}

static uint64_t _amount(const sres_resource_t *resource, uint64_t value)
{
	return resource->full_mask ? (uint64_t) sres_ways_count(value) : value;
}

static void _check_ceiling(const world_t *world, const step_t *step,
			   const sres_resource_t *resource, size_t domain)
{
	const sres_class_t *class = _class(world, step);
	size_t slot = resource->first_slot + domain;
	uint64_t has =
		_amount(resource, world_group_of(world, step)->values[slot]);
	uint64_t most;

	if (!class ||
	    !_condition_met(world, class, &resource->domains.at[domain]))
		return;
	most = _ceiling(world, class, resource);
	if (sres_equal(resource->name, "MB") &&
	    (class->limits.max_bandwidth.unit == SRES_UNIT_BYTES_PER_SECOND))
		most = _most_percent(world, step,
				     class->limits.max_bandwidth.value,
				     &resource->domains.at[domain]);
	/* The share of a killed job stays in the sum until a recovery. */
	if (sres_resource_is_l3(resource) &&
	    (class->limits.max_cache.unit == SRES_UNIT_FAIR))
		most = world->unsettled ?
			       UINT64_MAX :
			       _fair_shares(world, step, resource,
					    &resource->domains.at[domain]);
	if (sres_resource_is_l3(resource) &&
	    step_has_cache_to_itself(world, step,
				     &resource->domains.at[domain]))
		most = UINT64_MAX;
	if (class->schemata) {
		uint64_t *raw = sres_schemata_new(&world->hardware);

		sres_schemata_read(&world->hardware, class->schemata, raw);
		if (raw[slot] != SRES_UNSET)
			most = SRES_MIN(most, _amount(resource, raw[slot]));
		free(raw);
	}
	/* Not judged until the change is through. */
	if (world->unsettled && sres_equal(class->name, "changing"))
		return;
	if (has > most)
		world_fail("step %s of class %s has %s %" PRIu64
			   ", above %" PRIu64,
			   step->real.name, class->name, resource->name, has,
			   most);
}

/* A second group would be a second budget. */
static void _check_budget(const world_t *world, const step_t *step)
{
	const sres_class_t *class = _class(world, step);

	if (!world->hardware.group_is_budget || !class ||
	    !class->limits.max_bandwidth.unit)
		return;
	sres_vec_for_each (other, &world->steps)
		if ((*other)->running &&
		    ((*other)->real.id.job == step->real.id.job) &&
		    sres_equal((*other)->real.grant.class, class->name) &&
		    !sres_equal((*other)->real.grant.control,
				step->real.grant.control))
			world_fail("job %u has two budgets", step->real.id.job);
}

static void _check_step(const world_t *world, const step_t *step)
{
	sres_vec_for_each (resource, &world->hardware.resources) {
		for (size_t d = 0; d < resource->domains.count; d++) {
			const sres_domain_t *domain = &resource->domains.at[d];
			size_t slot = resource->first_slot + d;

			if (sres_bitset_has(&step->real.grant.private_slots,
					    (int) slot))
				_check_private(world, step, domain, slot);
			if (step_runs_in(step, domain))
				_check_ceiling(world, step, resource, d);
		}
	}
	_check_budget(world, step);
}

extern void world_check(const world_t *world)
{
	size_t size = world->hardware.slots.count * sizeof(uint64_t);

	sres_vec_for_each (original, &world->original) {
		const sres_group_t *now =
			sres_groups_find(&world->groups, original->name);

		if (*original->name &&
		    (!now ||
		     (memcmp(now->values, original->values, size) != 0)))
			world_fail(
				"somebody else's group '%s' has been changed",
				original->name);
	}
	if (world->settings.mode != SRES_MODE_ENFORCE)
		return;
	sres_vec_for_each (step, &world->steps)
		if ((*step)->running)
			_check_step(world, *step);
}
