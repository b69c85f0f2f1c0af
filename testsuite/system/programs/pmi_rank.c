/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Meets a step's other tasks as MPI_Init() does, and then runs a command. */

/*
 *	pmi_rank pmix|pmi2 COMMAND...
 *
 * COMMAND finds the rank in MET_AS_RANK. The libraries are loaded by name,
 * since only the guest of stack.bats has them.
 */

#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
	char namespace[256];
	uint32_t rank;
} pmix_process_t;

static void *_find(const char *library, const char *function)
{
	void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
	void *address = handle ? dlsym(handle, function) : NULL;

	if (!address)
		errx(1, "%s", dlerror());
	return address;
}

static int _meet_by_pmix(void)
{
	const char *library = "libpmix.so.2";
	int (*init)(pmix_process_t *, void *, size_t) =
		_find(library, "PMIx_Init");
	int (*fence)(void *, size_t, void *, size_t) =
		_find(library, "PMIx_Fence");
	int (*finalize)(void *, size_t) = _find(library, "PMIx_Finalize");
	pmix_process_t self;

	if (init(&self, NULL, 0) || fence(NULL, 0, NULL, 0) ||
	    finalize(NULL, 0))
		errx(1, "cannot meet the other tasks by PMIx");
	return (int) self.rank;
}

static int _meet_by_pmi2(void)
{
	const char *library = "libpmi2.so.0";
	int (*init)(int *, int *, int *, int *) = _find(library, "PMI2_Init");
	int (*fence)(void) = _find(library, "PMI2_KVS_Fence");
	int (*finalize)(void) = _find(library, "PMI2_Finalize");
	int spawned, size, rank, application;

	if (init(&spawned, &size, &rank, &application) || fence() || finalize())
		errx(1, "cannot meet the other tasks by PMI-2");
	return rank;
}

int main(int argc, char **argv)
{
	char rank[16];

	if (argc < 3)
		errx(2, "usage: pmi_rank pmix|pmi2 COMMAND...");
	snprintf(rank, sizeof(rank), "%d",
		 strcmp(argv[1], "pmix") ? _meet_by_pmi2() : _meet_by_pmix());
	setenv("MET_AS_RANK", rank, 1);
	execvp(argv[2], argv + 2);
	err(127, "cannot run %s", argv[2]);
}
