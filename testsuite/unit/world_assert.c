/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests that run single cases in a world have in common. */

#include "testsuite/unit/world_assert.h"

#include "src/resctrl/kernel/schemata.h"

world_t world;

extern void prepare_world(machine_t machine, const char *root)
{
	machine_write(machine);
	world = (world_t) { 0 };
	world_add_group("", root);
}

extern void begin_world(machine_t machine, const char *yaml)
{
	prepare_world(machine, "");
	world_begin(&world);
	world_configure(&world, yaml);
}

extern void assert_group(const char *name, const char *part)
{
	const sres_group_t *group = sres_groups_find(&world.groups, name);
	char *text;

	ck_assert_ptr_nonnull(group);
	text = sres_schemata_format(&world.hardware, group->values);
	assert_contains(text, part);
	free(text);
}

extern uint64_t ways_of(const step_t *step)
{
	return world_group_of(&world, step)
		->values[sres_hardware_l3(&world.hardware)->first_slot];
}

extern void assert_told(const step_t *step, const char *part)
{
	char *text = sres_strdup("");

	sres_vec_for_each (notice, &step->real.grant.notices)
		if (notice->level > SRES_NOTICE_INFO)
			sres_append(&text, "%s\n", notice->text);
	if (part)
		assert_contains(text, part);
	else
		ck_assert_str_eq(text, "");
	free(text);
}

extern size_t claims_of(uint32_t job_id)
{
	char *name = sres_job_name(WORLD_NODE, job_id);
	sres_job_t job = { 0 };
	size_t count;

	sres_ledger_read(&sres_job_records, name, &job, NULL);
	count = job.claims.count;
	sres_fields_free(sres_job_fields, &job);
	free(name);
	return count;
}
