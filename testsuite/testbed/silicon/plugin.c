/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A QEMU TCG plugin that answers cpuid, rdmsr and wrmsr in QEMU's place. */

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <qemu-plugin.h>

#include "silicon.h"

/*
 * QEMU still executes the instruction: it ignores writes to MSRs that it does
 * not know, and reads them as 0. A callback before the instruction notes its
 * inputs, and one before the next instruction replaces its outputs.
 */

/* The two bytes of each opcode. */
typedef enum {
	OP_OTHER = 0,
	OP_WRMSR = 0x0f30,
	OP_RDMSR = 0x0f32,
	OP_CPUID = 0x0fa2,
	OP_PAUSE = 0xf390,
} opcode_t;

enum {
	RAX,
	RBX,
	RCX,
	RDX,
	REGISTERS
};

typedef struct {
	struct qemu_plugin_register *registers[REGISTERS];
	GByteArray *buffer;
	opcode_t unanswered;
	uint32_t eax, ecx; /* its inputs */
} vcpu_t;

/* Apart, so that CPUs do not fight over a cache line of the host. */
typedef struct {
	uint64_t accesses;
	char padding[120];
} score_t;

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

shape_t shape = { .rmids = 256, .snc_nodes = 1 };

static vcpu_t vcpus[MAX_CPUS];
static qemu_plugin_u64 accesses;

/* Addresses that follow a cpuid or rdmsr which was last in its block. */
static GHashTable *sequels;
static GMutex sequels_lock;

extern uint64_t user_accesses(unsigned cpu)
{
	return qemu_plugin_u64_get(accesses, cpu);
}

static uint32_t _get(vcpu_t *vcpu, int name)
{
	uint32_t value;

	g_byte_array_set_size(vcpu->buffer, 0);
	if (!qemu_plugin_read_register(vcpu->registers[name], vcpu->buffer))
		g_error("silicon: cannot read a register");
	memcpy(&value, vcpu->buffer->data, sizeof(value));
	return value;
}

static void _set(vcpu_t *vcpu, int name, uint32_t value)
{
	uint64_t extended = value;

	g_byte_array_set_size(vcpu->buffer, sizeof(extended));
	memcpy(vcpu->buffer->data, &extended, sizeof(extended));
	if (!qemu_plugin_write_register(vcpu->registers[name], vcpu->buffer))
		g_error("silicon: cannot write a register");
}

static void _on_wrmsr(unsigned cpu, void *unused G_GNUC_UNUSED)
{
	vcpu_t *vcpu = &vcpus[cpu];
	uint32_t msr = _get(vcpu, RCX);
	uint64_t value = ((uint64_t) _get(vcpu, RDX) << 32) | _get(vcpu, RAX);

	faults_write(msr, value);
	allocation_write(cpu, msr, value);
	monitoring_write(cpu, msr, value);
	if (!shape.amd)
		pstate_write(cpu, msr, value);
}

static void _on_question(unsigned cpu, void *opcode)
{
	vcpu_t *vcpu = &vcpus[cpu];

	vcpu->unanswered = GPOINTER_TO_UINT(opcode);
	vcpu->eax = _get(vcpu, RAX);
	vcpu->ecx = _get(vcpu, RCX);
}

static void _answer_cpuid(vcpu_t *vcpu)
{
	cpuid_t answer = { _get(vcpu, RAX), _get(vcpu, RBX), _get(vcpu, RCX),
			   _get(vcpu, RDX) };

	cpuid_amend(vcpu->eax, vcpu->ecx, &answer);
	_set(vcpu, RAX, answer.eax);
	_set(vcpu, RBX, answer.ebx);
	_set(vcpu, RCX, answer.ecx);
	_set(vcpu, RDX, answer.edx);
}

static void _answer_rdmsr(vcpu_t *vcpu, unsigned cpu)
{
	uint64_t value;

	if (allocation_read(cpu, vcpu->ecx, &value) ||
	    monitoring_read(cpu, vcpu->ecx, &value) ||
	    (!shape.amd && pstate_read(cpu, vcpu->ecx, &value)) ||
	    (!shape.amd && energy_read(cpu, vcpu->ecx, &value))) {
		_set(vcpu, RAX, (uint32_t) value);
		_set(vcpu, RDX, (uint32_t) (value >> 32));
	}
}

static void _on_sequel(unsigned cpu, void *unused G_GNUC_UNUSED)
{
	vcpu_t *vcpu = &vcpus[cpu];

	if (vcpu->unanswered == OP_CPUID)
		_answer_cpuid(vcpu);
	else if (vcpu->unanswered == OP_RDMSR)
		_answer_rdmsr(vcpu, cpu);
	vcpu->unanswered = OP_OTHER;
}

/*
 * The guest has more CPUs than the host, so one that spins is likely to wait
 * for one that is not running. Make way for it, as a hypervisor would.
 */
static void _on_pause(unsigned cpu G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
	sched_yield();
}

static void _on_access(unsigned cpu, qemu_plugin_meminfo_t info,
		       uint64_t address, void *unused G_GNUC_UNUSED)
{
	const struct qemu_plugin_hwaddr *place;

	if (!cache_is_recent(cpu, address) &&
	    (place = qemu_plugin_get_hwaddr(info, address)))
		cache_access(cpu, address, qemu_plugin_hwaddr_phys_addr(place));
}

static opcode_t _decode(const struct qemu_plugin_insn *insn)
{
	uint8_t bytes[3];
	unsigned opcode;
	size_t size = qemu_plugin_insn_size(insn);

	if ((size < 2) || (size > sizeof(bytes)))
		return OP_OTHER;
	qemu_plugin_insn_data(insn, bytes, size);
	/* Linux pads some with a segment prefix, to patch them later. */
	if ((size == 3) && (bytes[0] != 0x2e) && (bytes[0] != 0x3e))
		return OP_OTHER;

	opcode = (bytes[size - 2] << 8) | bytes[size - 1];
	switch (opcode) {
	case OP_WRMSR:
	case OP_RDMSR:
	case OP_CPUID:
	case OP_PAUSE:
		return opcode;
	default:
		return OP_OTHER;
	}
}

static bool _is_sequel(uint64_t address)
{
	bool found;

	g_mutex_lock(&sequels_lock);
	found = g_hash_table_contains(sequels, &address);
	g_mutex_unlock(&sequels_lock);
	return found;
}

static void _add_sequel(uint64_t address)
{
	g_mutex_lock(&sequels_lock);
	g_hash_table_add(sequels, g_memdup2(&address, sizeof(address)));
	g_mutex_unlock(&sequels_lock);
}

static void _on_translation(struct qemu_plugin_tb *block,
			    void *unused G_GNUC_UNUSED)
{
	uint64_t address = qemu_plugin_tb_vaddr(block);
	bool user_mode = !(address >> 63);
	bool asked = _is_sequel(address);

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn =
			qemu_plugin_tb_get_insn(block, i);
		opcode_t opcode = _decode(insn);

		if (asked)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, _on_sequel, QEMU_PLUGIN_CB_RW_REGS, NULL);
		asked = (opcode == OP_CPUID) || (opcode == OP_RDMSR);
		if (asked)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, _on_question, QEMU_PLUGIN_CB_R_REGS,
				GUINT_TO_POINTER(opcode));
		else if (opcode == OP_WRMSR)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, _on_wrmsr, QEMU_PLUGIN_CB_R_REGS, NULL);
		else if (opcode == OP_PAUSE)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, _on_pause, QEMU_PLUGIN_CB_NO_REGS, NULL);
		else if (user_mode && shape.cache_model)
			qemu_plugin_register_vcpu_mem_cb(
				insn, _on_access, QEMU_PLUGIN_CB_NO_REGS,
				QEMU_PLUGIN_MEM_RW, NULL);
		else if (user_mode)
			qemu_plugin_register_vcpu_mem_inline_per_vcpu(
				insn, QEMU_PLUGIN_MEM_RW,
				QEMU_PLUGIN_INLINE_ADD_U64, accesses, 1);
		address += qemu_plugin_insn_size(insn);
	}
	if (asked)
		_add_sequel(address);
}

static void _on_new_vcpu(unsigned cpu, void *unused G_GNUC_UNUSED)
{
	static const char *const names[] = { "rax", "rbx", "rcx", "rdx" };
	GArray *all = qemu_plugin_get_registers();

	vcpus[cpu].buffer = g_byte_array_new();
	for (unsigned i = 0; i < all->len; i++) {
		qemu_plugin_reg_descriptor *one =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		for (int name = 0; name < REGISTERS; name++)
			if (!strcmp(one->name, names[name]))
				vcpus[cpu].registers[name] = one->handle;
	}
	g_array_free(all, true);
}

static bool _parse_argument(const char *argument)
{
	static const struct {
		const char *prefix;
		unsigned *value;
		unsigned max;
	} numbers[] = {
		{ "l3_cpus=", &shape.l3_cpus, MAX_CPUS },
		{ "core_cpus=", &shape.core_cpus, MAX_CPUS },
		{ "memory_cpus=", &shape.memory_cpus, MAX_CPUS },
		{ "ways=", &shape.ways, 20 },
		{ "io_ways=", &shape.io_ways, 0xfffff },
		{ "closids=", &shape.closids, MAX_CLOSIDS },
		{ "rmids=", &shape.rmids, MAX_RMIDS },
		{ "l2_cpus=", &shape.l2_cpus, MAX_CPUS },
		{ "l2_closids=", &shape.l2_closids, MAX_CLOSIDS },
		{ "sparse=", &shape.sparse, 1 },
		{ "snc_nodes=", &shape.snc_nodes, 6 },
		{ "counters=", &shape.counters, MAX_COUNTERS },
		{ "cache_model=", &shape.cache_model, 1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		unsigned long value;
		char *end;

		if (!g_str_has_prefix(argument, numbers[i].prefix))
			continue;
		value = strtoul(argument + strlen(numbers[i].prefix), &end, 0);
		*numbers[i].value = (unsigned) value;
		return !*end && (value <= numbers[i].max);
	}
	shape.amd = !strcmp(argument, "vendor=amd");
	return shape.amd || !strcmp(argument, "vendor=intel");
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
					   const qemu_info_t *info, int argc,
					   char **argv)
{
	for (int i = 0; i < argc; i++) {
		if (!_parse_argument(argv[i])) {
			g_printerr("silicon: bad argument %s\n", argv[i]);
			return -1;
		}
	}
	shape.cpus = info->system.max_vcpus;
	if ((shape.cpus > MAX_CPUS) || !shape.l3_cpus || !shape.ways ||
	    !shape.closids || !shape.rmids || !shape.snc_nodes ||
	    !shape.core_cpus || !shape.memory_cpus) {
		g_printerr("silicon: needs core_cpus, l3_cpus, memory_cpus, "
			   "ways and closids, and at most %d CPUs\n",
			   MAX_CPUS);
		return -1;
	}

	sequels = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
					NULL);
	accesses.score = qemu_plugin_scoreboard_new(sizeof(score_t));
	accesses.offset = offsetof(score_t, accesses);
	qemu_plugin_register_vcpu_init_cb(id, _on_new_vcpu, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, _on_translation, NULL);
	return 0;
}
