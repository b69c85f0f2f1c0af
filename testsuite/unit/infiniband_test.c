/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the port reader, and of what a step makes of its readings. */

#include "src/resctrl/infiniband/infiniband.h"
#include "testsuite/unit/harness.h"

#define PORT "/sys/class/infiniband/hca0/ports/1/"

static const sres_names_t no_names;

static sres_ib_reading_t _read(int parts)
{
	sres_ib_ports_t ports = { 0 };
	sres_ib_reading_t reading;

	sres_ib_list(&no_names, &no_names, &ports);
	ck_assert_uint_eq(ports.count, 1);
	sres_ib_read(&ports.at[0], parts, &reading);
	sres_ib_ports_free(&ports);
	return reading;
}

static const struct {
	const char *file;
	const char *text;
	uint64_t value;
	sres_ib_counter_t counter;
	bool saturated;
} counters[] = {
	{ "counters/port_xmit_data", "1000\n", 4000, SRES_IB_TX_BYTES, false },
	{ "counters/port_rcv_data", "5000000000\n", 20000000000,
	  SRES_IB_RX_BYTES, false },
	{ "counters/port_rcv_data", "4294967295\n", SRES_UNKNOWN,
	  SRES_IB_RX_BYTES, true },
	{ "counters/port_rcv_data", "N/A (no PMA)\n", SRES_UNKNOWN,
	  SRES_IB_RX_BYTES, false },
	{ "counters/port_rcv_data", "18446744073709551615\n", SRES_UNKNOWN,
	  SRES_IB_RX_BYTES, false },
	/* A directory there makes read(2) fail, as a failed query does. */
	{ "counters/port_rcv_data/x", "", SRES_UNKNOWN, SRES_IB_RX_BYTES,
	  false },
	{ "counters/port_rcv_packets", "7\n", 7, SRES_IB_RX_PACKETS, false },
	{ "counters/symbol_error", "65535\n", SRES_UNKNOWN,
	  SRES_IB_SYMBOL_ERRORS, true },
	{ "counters/symbol_error", "255\n", 255, SRES_IB_SYMBOL_ERRORS, false },
	{ "counters/local_link_integrity_errors", "15\n", SRES_UNKNOWN,
	  SRES_IB_LINK_INTEGRITY, true },
	{ "hw_counters/rx_bytes", "1000\n", 1000, SRES_IB_RX_BYTES, false },
	{ "hw_counters/sent_pkts", "9\n", 9, SRES_IB_TX_PACKETS, false },
	{ "hw_counters/sent_pkts", "9\n", SRES_UNKNOWN, SRES_IB_TX_BYTES,
	  false },
	{ "../../hw_counters/tx_bytes", "12\n", 12, SRES_IB_TX_BYTES, false },
	{ "hw_counters/rx_bytes_cnt", "12\n", 12, SRES_IB_RX_BYTES, false },
	{ "hw_counters/TxWords", "12\n", 48, SRES_IB_TX_BYTES, false },
	{ "hw_counters/roce_adp_retrans", "3\n", 3, SRES_IB_RETRANSMISSIONS,
	  false },
};

START_TEST(each_counter_stands_alone)
{
	sres_ib_reading_t reading;

	tree_put("10 Gb/sec (2X DDR)\n", PORT "rate");
	tree_put(counters[_i].text, PORT "%s", counters[_i].file);
	if (sres_starts_with(counters[_i].file, "counters/"))
		tree_put("3\n", PORT "counters/link_downed");
	reading = _read(SRES_IB_ALL);
	ck_assert_uint_eq(reading.counters[counters[_i].counter],
			  counters[_i].value);
	ck_assert(reading.saturated[counters[_i].counter] ==
		  counters[_i].saturated);
	if (sres_starts_with(counters[_i].file, "counters/"))
		ck_assert_uint_eq(reading.counters[SRES_IB_LINK_DOWNED], 3);
}
END_TEST

static const struct {
	const char *file;
	const char *text;
	sres_ib_attribute_t attribute;
	uint64_t value;
} attributes[] = {
	{ "rate", "2.5 Gb/sec (1X SDR)\n", SRES_IB_RATE, 2500 },
	{ "rate", "10 Gb/sec (4X)\n", SRES_IB_RATE, 10000 },
	{ "rate", "\n", SRES_IB_RATE, SRES_UNKNOWN },
	{ "lid", "0x1a\n", SRES_IB_LID, 26 },
	{ "cap_mask", "0xa651e848\n", SRES_IB_CAPABILITIES, 0xa651e848 },
	{ "state", "4: ACTIVE\n", SRES_IB_STATE, 4 },
	{ "phys_state", "5: LinkUp\n", SRES_IB_PHYSICAL_STATE, 5 },
	{ "sm_sl", "10\n", SRES_IB_SM_SL, 10 },
};

START_TEST(link_attributes)
{
	tree_put(attributes[_i].text, PORT "%s", attributes[_i].file);
	ck_assert_uint_eq(
		_read(SRES_IB_LINK).attributes[attributes[_i].attribute],
		attributes[_i].value);
	ck_assert_uint_eq(
		_read(SRES_IB_BYTES).attributes[attributes[_i].attribute],
		SRES_UNKNOWN);
}
END_TEST

static const struct {
	const char *include;
	const char *exclude;
	const char *ports;
} filters[] = {
	{ NULL, NULL, "efa0:1 mlx5_2:1 mlx5_2:2 mlx5_10:1" },
	{ "mlx5_*:1", NULL, "mlx5_2:1 mlx5_10:1" },
	{ "mlx5_2", NULL, "mlx5_2:1 mlx5_2:2" },
	{ NULL, "mlx5_*", "efa0:1" },
	{ "mlx5_*", "*:2", "mlx5_2:1 mlx5_10:1" },
	{ "qib0", NULL, "" },
};

START_TEST(port_filters)
{
	static const char *const paths[] = { "mlx5_10/ports/1",
					     "mlx5_2/ports/2", "mlx5_2/ports/1",
					     "efa0/ports/1" };
	sres_names_t include = { 0 }, exclude = { 0 }, names = { 0 };
	sres_ib_ports_t ports = { 0 };

	sres_ib_list(&include, &exclude, &ports);
	ck_assert_uint_eq(ports.count, 0);
	for (size_t i = 0; i < SRES_COUNT(paths); i++)
		tree_put("4: ACTIVE\n", "/sys/class/infiniband/%s/state",
			 paths[i]);
	if (filters[_i].include)
		sres_names_add(&include, filters[_i].include);
	if (filters[_i].exclude)
		sres_names_add(&exclude, filters[_i].exclude);
	sres_ib_list(&include, &exclude, &ports);
	sres_vec_for_each (port, &ports)
		sres_names_add(&names, port->name);
	assert_takes(sres_names_join(&names, " "), filters[_i].ports);
	sres_ib_ports_free(&ports);
	sres_names_free(&names);
	sres_names_free(&include);
	sres_names_free(&exclude);
}
END_TEST

/* Each has one port that has received 8,000 bytes. Paths are below /sys/class.
 */
static const struct {
	const char *path;
	const char *text;
} adapters[][2] = {
	{ { "infiniband/irdma0/ports/1/hw_counters/ip4InOctets", "7000\n" },
	  { "infiniband/irdma0/ports/1/hw_counters/ip6InOctets", "1000\n" } },
	{ { "infiniband/bnxt_re0/ports/1/counters/port_rcv_data/x", "" },
	  { "infiniband/bnxt_re0/ports/1/hw_counters/rx_bytes", "8000\n" } },
	{ { "infiniband/hfi1_0/ports/1/counters/port_rcv_data", "1000\n" } },
	{ { "infiniband/hfi1_0/ports/1/counters/port_rcv_data", "1000\n" },
	  { "infiniband/hfi1_0/ports/1/hw_counters/RxWords", "2000\n" } },
	{ { "infiniband/mlx5_0/ports/1/counters/port_rcv_data", "2000\n" },
	  { "infiniband/smi0/ports/1/counters/port_rcv_data", "500\n" } },
	{ { "cxi/cxi0/device/telemetry/hni_sts_rx_ok_octets",
	    "8000@1700000000.123456789\n" } },
};

START_TEST(each_adapter_counts_a_byte_once)
{
	for (int i = 0; (i < 2) && adapters[_i][i].path; i++)
		tree_put(adapters[_i][i].text, "/sys/class/%s",
			 adapters[_i][i].path);
	ck_assert_uint_eq(_read(SRES_IB_BYTES).counters[SRES_IB_RX_BYTES],
			  8000);
}
END_TEST

START_TEST(roce_errors_are_read_beside_the_standard_counters)
{
	sres_ib_reading_t reading;

	tree_put("2\n", PORT "counters/symbol_error");
	tree_put("5\n", PORT "hw_counters/local_ack_timeout_err");
	reading = _read(SRES_IB_ERRORS);
	ck_assert_uint_eq(reading.counters[SRES_IB_SYMBOL_ERRORS], 2);
	ck_assert_uint_eq(reading.counters[SRES_IB_ACK_TIMEOUTS], 5);
}
END_TEST

static void _set(const char *sent, const char *received, const char *waits,
		 const char *errors)
{
	tree_put(sent, PORT "counters/port_xmit_data");
	tree_put(received, PORT "counters/port_rcv_data");
	tree_put(waits, PORT "counters/port_xmit_wait");
	tree_put(errors, PORT "counters/symbol_error");
}

START_TEST(a_step_gets_the_rise)
{
	sres_ports_use_t used = { 0 };
	json_object *port;
	sres_ib_ports_t ports = { 0 };
	sres_fabric_t fabric;

	_set("500", "500", "10", "2");
	sres_ib_list(&no_names, &no_names, &ports);
	sres_fabric_start(&fabric, &ports, SRES_IB_ALL);
	_set("N/A (no PMA)", "20", "10", "2");
	sres_fabric_sample(&fabric, SRES_IB_BYTES);
	_set("1500", "900", "4294967295", "5");
	sres_fabric_sample(&fabric, SRES_IB_ALL);
	sres_fabric_describe(&fabric, 1, &used);

	port = sres_fields_encode(sres_port_use_fields, used.at);
	ck_assert_str_eq(sres_json_get_string(port, "port", NULL), "hca0:1");
	ck_assert(sres_json_get_bool(port, "shared", NULL));
	ck_assert_uint_eq(sres_figure_get(port, "tx_bytes"), 4000);
	ck_assert_uint_eq(sres_figure_get(port, "errors"), 3);
	assert_contains(sres_json_bytes(port), "\"rx_bytes\":null");
	assert_contains(sres_json_bytes(port),
			"\"saturated\":[\"tx_wait_ticks\"]");
	json_object_put(port);
	sres_fields_free(sres_port_use_fields, used.at);
	sres_vec_free(&used);
	sres_fabric_free(&fabric);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, each_counter_stands_alone, counters);
	add_table_test(tests, link_attributes, attributes);
	add_table_test(tests, port_filters, filters);
	add_table_test(tests, each_adapter_counts_a_byte_once, adapters);
	tcase_add_test(tests,
		       roce_errors_are_read_beside_the_standard_counters);
	tcase_add_test(tests, a_step_gets_the_rise);
}
