/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hardware and jobs come back from their packed form, unless it is damaged. */

#include "src/resctrl/model/packed.h"
#include "src/resctrl/runtime/records.h"
#include "testsuite/unit/harness.h"

/* Every member that a record can have. */
static const char record[] =
	"{\"node\":\"n1\",\"job\":7,\"qos\":\"high\",\"claims\":["
	"{\"scope\":\"class\",\"cpus\":\"0-3,200\",\"control\":\"\","
	"\"class\":{\"name\":\"slow\",\"schemata\":\"MB:0=10\\n\","
	"\"max_cache\":{\"unit\":\"ways\",\"value\":2},\"pooled\":true,"
	"\"only_on_sockets_with\":[\"a\",\"b\",\"c\"],\"directory\":\"d\"},"
	"\"gpu_cpus\":\"4-7\",\"chosen\":true,\"confined\":true,"
	"\"exclusive\":true,\"observed\":true,\"awaits_extern\":true},"
	"{\"scope\":\"job\",\"parent\":0,\"cpus\":\"0-3\","
	"\"max_cache\":{\"unit\":\"ways\",\"value\":1}},"
	"{\"scope\":\"step\",\"parent\":1,\"cpus\":\"1\",\"steps\":\"0 batch\","
	"\"control\":\"slurm-group.1\",\"reserved\":[{\"domain\":4,\"mask\":\"c\"}],"
	"\"notices\":[{\"level\":\"shortfall\",\"text\":\"less\"}]}]}";

static char *_text_of(const sres_job_t *job)
{
	json_object *object = sres_job_encode(job);
	char *text = sres_strdup(sres_json_text(object, false));

	json_object_put(object);
	return text;
}

/* The job is freed, so that a pointer that is not followed dangles. */
static char *_write_job(sres_pack_t *pack)
{
	json_object *object = sres_json_parse(record, NULL);
	sres_job_t job;
	char *text;

	ck_assert(sres_job_decode(object, &job));
	json_object_put(object);
	text = _text_of(&job);
	sres_pack_job(pack, &job);
	sres_job_free(&job);
	return text;
}

START_TEST(a_job_comes_back_and_can_grow)
{
	sres_pack_t out = { 0 }, in;
	char *expected = _write_job(&out);
	sres_job_t job;

	sres_pack_seal(&out);
	ck_assert(sres_pack_open(&in, out.data, out.at));
	sres_pack_job(&in, &job);
	free(out.data);
	ck_assert(!in.failed);
	assert_takes(_text_of(&job), expected);
	sres_vec_push(&job.claims)->parent = 0;
	sres_job_free(&job);
	free(expected);
}
END_TEST

START_TEST(a_job_can_be_read_in_place)
{
	sres_pack_t out = { 0 }, in;
	char *expected = _write_job(&out);
	sres_job_t job;

	sres_pack_seal(&out);
	ck_assert(sres_pack_open(&in, out.data, out.at));
	in.in_place = true;
	sres_pack_job(&in, &job);
	ck_assert(!in.failed && job.borrowed);
	ck_assert((job.node > out.data) && (job.node < out.data + out.at));
	assert_takes(_text_of(&job), expected);
	sres_job_free(&job);
	free(out.data);
	free(expected);
}
END_TEST

START_TEST(damage_is_noticed)
{
	sres_pack_t out = { 0 }, in;

	free(_write_job(&out));
	for (size_t size = 0; size < out.at; size += sizeof(uint64_t)) {
		sres_job_t job;

		in = (sres_pack_t) { .data = out.data,
				     .size = size,
				     .reading = true };
		sres_pack_job(&in, &job);
		ck_assert(in.failed);
		sres_job_free(&job);
	}
	sres_pack_seal(&out);
	for (size_t at = 0; at < out.at; at++) {
		ck_assert(!sres_pack_open(&in, out.data, at));
		out.data[at] ^= 0x10;
		ck_assert(!sres_pack_open(&in, out.data, out.at));
		out.data[at] ^= 0x10;
	}
	free(out.data);
}
END_TEST

START_TEST(the_hardware_comes_back)
{
	sres_hardware_t hardware = { .num_rmids = 256 };
	sres_resource_t *l3 = sres_vec_push(&hardware.resources);
	sres_pack_t out = { 0 }, in;

	*l3 = (sres_resource_t) { .name = "L3",
				  .level = 3,
				  .full_mask = 0xfff };
	sres_bitset_add(&sres_vec_push(&l3->domains)->cpus, 70);
	sres_bitset_add(&sres_vec_push(&hardware.monitored)->cpus, 71);
	sres_bitset_add(sres_vec_push(&hardware.sockets), 72);
	sres_bitset_add(&hardware.cpus, 73);
	sres_names_add(&hardware.events, "llc_occupancy");
	sres_pack_hardware(&out, &hardware);
	sres_pack_seal(&out);
	sres_hardware_free(&hardware);

	ck_assert(sres_pack_open(&in, out.data, out.at));
	sres_pack_hardware(&in, &hardware);
	free(out.data);
	ck_assert_int_eq(hardware.num_rmids, 256);
	ck_assert_uint_eq(sres_hardware_l3(&hardware)->full_mask, 0xfff);
	assert_takes(
		sres_bitset_format(&hardware.resources.at->domains.at->cpus),
		"70");
	assert_takes(sres_bitset_format(&hardware.monitored.at->cpus), "71");
	assert_takes(sres_bitset_format(hardware.sockets.at), "72");
	assert_takes(sres_bitset_format(&hardware.cpus), "73");
	ck_assert(sres_names_has(&hardware.events, "llc_occupancy"));
	sres_hardware_free(&hardware);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_job_comes_back_and_can_grow);
	tcase_add_test(tests, a_job_can_be_read_in_place);
	tcase_add_test(tests, damage_is_noticed);
	tcase_add_test(tests, the_hardware_comes_back);
}
