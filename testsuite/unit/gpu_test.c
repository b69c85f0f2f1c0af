/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of finding GPUs, their places and their clocks. */

#include "src/resctrl/gpu/gpu.h"
#include "testsuite/unit/harness.h"

#define PCI_DIR "/sys/bus/pci/devices/"

static sres_hardware_t hardware;
static sres_bitset_t scheduled;
static sres_gpus_t gpus;

static void _put_pci(const char *pci, const char *cpus)
{
	char *uevent = sres_format("DRIVER=some\nPCI_SLOT_NAME=%s\n", pci);

	tree_put(uevent, PCI_DIR "%s/uevent", pci);
	tree_put(cpus, PCI_DIR "%s/local_cpulist", pci);
	free(uevent);
}

static void _put_nvidia(const char *pci, int minor, const char *cpus)
{
	char *text = sres_format("Model: \t\t NVIDIA X1 Big-Memory\nIRQ: \t 9\n"
				 "Device Minor: \t %d\nGPU Excluded:\t No\n",
				 minor);

	tree_put(text, "/proc/driver/nvidia/gpus/%s/information", pci);
	_put_pci(pci, cpus);
	free(text);
}

static void _put_render(int minor, const char *below_pci_dir)
{
	char *target =
		sres_format("../../../bus/pci/devices/%s", below_pci_dir);

	tree_link(target, "/sys/class/drm/renderD%d/device", minor);
	free(target);
}

static void _add_socket(const char *cpus)
{
	sres_bitset_parse(sres_vec_push(&hardware.sockets), cpus, NULL);
	sres_bitset_parse(&hardware.cpus, cpus, NULL);
}

static void _discover(void)
{
	sres_gpus_discover(&gpus);
	sres_gpu_default_mask(&hardware, &scheduled);
	sres_gpus_mask(&gpus, &scheduled, &hardware);
}

static void _tidy(void)
{
	sres_gpus_free(&gpus);
	sres_bitset_free(&scheduled);
	sres_hardware_free(&hardware);
}

static char *_describe(const sres_gpu_t *gpu)
{
	char *cpus = sres_bitset_format(&gpu->cpus);
	char *sockets = sres_bitset_format(&gpu->sockets);
	char *text = sres_format("%s %s %s [%s] [%s]", gpu->device,
				 gpu->pci ? gpu->pci : "-",
				 gpu->name ? gpu->name : "-", cpus, sockets);

	free(cpus);
	free(sockets);
	return text;
}

START_TEST(every_make_is_found)
{
	static const char *const expected[] = {
		"/dev/nvidia10 0000:3b:00.0 nvidia_x1_big-memory [0-3] [0]",
		"/dev/dri/renderD130 0000:41:00.0 amd_big_one [0-3] [0]",
		"/dev/dri/renderD129 0000:81:00.0 - [32764-32767] [1]",
		"/dev/nvidia1 0000:d8:00.0 nvidia_x1_big-memory [] []",
	};

	_add_socket("0-3");
	_add_socket("32764-32767");
	_put_nvidia("0000:3b:00.0", 10, "0-3\n");
	_put_render(128, "0000:3b:00.0");
	_put_nvidia("0000:d8:00.0", 1, "\n");
	_put_pci("0000:41:00.0", "0-3\n");
	tree_put("AMD Big One\n", PCI_DIR "0000:41:00.0/product_name");
	_put_render(130, "0000:41:00.0");
	_put_pci("0000:81:00.0", "32760-32767\n");
	tree_put("DRIVER=virtio_gpu\n", PCI_DIR "0000:81:00.0/virtio1/uevent");
	_put_render(129, "0000:81:00.0/virtio1");
	tree_put("226:0\n", "/sys/class/drm/card0/dev");
	tree_put("MODALIAS=platform:amdgpu_xcp\n",
		 "/sys/class/drm/renderD131/device/uevent");

	_discover();
	ck_assert_int_eq(gpus.count, SRES_COUNT(expected));
	for (size_t i = 0; i < gpus.count; i++)
		assert_takes(_describe(&gpus.at[i]), expected[i]);
	_tidy();
}
END_TEST

START_TEST(efficiency_cores_are_masked)
{
	_add_socket("0-23");
	tree_put("0-15\n", "/sys/devices/cpu_core/cpus");
	tree_put("16-23\n", "/sys/devices/cpu_atom/cpus");
	_put_nvidia("0000:01:00.0", 0, "0-23\n");
	_put_nvidia("0000:02:00.0", 1, "16-23\n");
	_discover();
	assert_takes(sres_bitset_format(&gpus.at[0].cpus), "0-15");
	assert_takes(sres_bitset_format(&gpus.at[1].cpus), "");
	ck_assert(!sres_gpu_far(&gpus.at[1], &scheduled));
	_tidy();
}
END_TEST

START_TEST(configured_cpus_take_precedence)
{
	sres_gpu_t *gpu = sres_vec_push(&gpus);

	_put_nvidia("0000:3b:00.0", 10, "0-3\n");
	_put_nvidia("0000:d8:00.0", 1, "4-7\n");
	gpu->device = sres_strdup("/dev/nvidia1");
	gpu->name = sres_strdup("mine");
	gpu->configured = true;
	sres_bitset_add(&gpu->cpus, 2);
	sres_gpu_locate(gpu);
	assert_takes(_describe(gpu), "/dev/nvidia1 0000:d8:00.0 mine [2] []");
	assert_takes(
		sres_gpu_contradiction(gpu),
		"Cores= in gres.conf puts GPU 0 near CPUs 2, but the kernel has it near CPUs 4-7");

	sres_bitset_add(&scheduled, 4);
	ck_assert(sres_gpu_far(gpu, &scheduled));
	sres_bitset_add(&gpu->cpus, 5);
	assert_takes(sres_gpu_contradiction(gpu), NULL);
	ck_assert(!sres_gpu_is_device("/dev/nvidia-caps/nvidia-cap21"));
	_tidy();
}
END_TEST

static const struct {
	const char *near[3];
	int most_per_socket;
	const char *cpus;
} placements[] = {
	{ { NULL }, 0, "" },
	{ { "4-7" }, 1, "4-7" },
	{ { "0-3", "4-7" }, 1, "0-7" },
	{ { "4-5", "6-7" }, 2, "4-7" },
	{ { "" }, 1, "0-7" },
	{ { "4-7", "" }, 2, "0-7" },
	{ { "0-7", "4-7", "0-1" }, 2, "0-7" },
};

START_TEST(facts_of_a_job)
{
	sres_gpu_facts_t facts;

	_add_socket("0-3");
	_add_socket("4-7");
	for (size_t i = 0; (i < 3) && placements[_i].near[i]; i++)
		sres_bitset_parse(&sres_vec_push(&gpus)->cpus,
				  placements[_i].near[i], NULL);
	sres_gpus_mask(&gpus, &hardware.cpus, &hardware);
	sres_gpus_facts(&gpus, &hardware.cpus, &facts);
	ck_assert_int_eq(facts.most_per_socket, placements[_i].most_per_socket);
	assert_takes(sres_bitset_format(&facts.cpus), placements[_i].cpus);
	sres_bitset_free(&facts.cpus);
	_tidy();
}
END_TEST

START_TEST(clocks_come_from_nvml)
{
	sres_nvml_t *nvml = sres_nvml_open(FAKE_NVML, NULL);
	sres_gpu_clocks_t clocks;
	sres_error_t err;

	ck_assert_ptr_nonnull(nvml);
	ck_assert(!sres_nvml_clocks(nvml, "0000:3b:00.0", &clocks, &err));
	assert_takes(sres_clocks_format(&clocks.memory), "1600, 2600");
	assert_takes(sres_clocks_format(&clocks.graphics[0]), "300, 600, 900");
	assert_takes(sres_clocks_format(&clocks.graphics[1]),
		     "315-1800 (100 steps)");
	sres_gpu_clocks_free(&clocks);

	ck_assert(sres_nvml_clocks(nvml, "0000:d8:00.0", &clocks, &err));
	assert_contains(err.text, "0000:d8:00.0: Not Supported");
	ck_assert(sres_nvml_clocks(nvml, "0000:00:01.0", &clocks, &err));
	assert_contains(err.text, "Not Found");
	sres_nvml_close(nvml);
}
END_TEST

START_TEST(nvml_is_optional)
{
	sres_error_t err;

	ck_assert_ptr_null(sres_nvml_open("/nowhere/libnvidia-ml.so.1", &err));
	assert_contains(err.text, "cannot load NVML");
	ck_assert_ptr_null(sres_nvml_open("libm.so.6", &err));
	assert_contains(err.text, "nvmlInit_v2");
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_make_is_found);
	tcase_add_test(tests, efficiency_cores_are_masked);
	tcase_add_test(tests, configured_cpus_take_precedence);
	add_table_test(tests, facts_of_a_job, placements);
	tcase_add_test(tests, clocks_come_from_nvml);
	tcase_add_test(tests, nvml_is_optional);
}
