/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Many steps on the real kernel, by stand-ins for the costly slurmstepd. */

/*
 * storm LOG random SEED STEPS KILLS	random steps, until so many have run
 *					and so many stand-ins have been killed
 * storm LOG crowd STEPS		all at once, until their tasks end
 * storm LOG one STEP			one step, in this very process
 *
 * They go by the site of lib/promises.bash, and slurmd cleans up after them.
 */

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/util/text.h"
#include "testsuite/system/programs/stand_in.h"

#define FIRST_JOB 1000000
#define STEPS_PER_JOB 4
#define AT_ONCE 16
#define CPUS 8
#define LONGEST_LIFE_MS 2500
#define FOR_EVER_MS 10000000

typedef struct {
	const char *text;
	const char *promise;
} term_t;

static const term_t classes[] = {
	{ NULL, "" },
	{ NULL, "" },
	{ "background", "ways=3,bandwidth=30" },
	{ "background", "ways=3,bandwidth=30" },
	{ "latency", "ways=2,private=job" },
};

/* None is looser than a class, and referee takes the first number it finds. */
static const term_t options[] = {
	{ "strict", "" },
	{ "max_cache=1ways,strict", "ways=1" },
	{ "max_cache=2ways,max_bandwidth=10%,strict", "ways=2,bandwidth=10" },
	{ "max_bandwidth=20%,strict", "bandwidth=20" },
	{ "max_cache=90%,max_bandwidth=80%,strict", "" },
	{ "private_cache=1ways,strict", "ways=1,private=step" },
	{ "private_cache=2ways,strict", "ways=2,private=step" },
};

static const char *const frequencies[] = {
	NULL, NULL, NULL, "performance", "1500000",
};

static const char *log_path;

static long _number(const char *text)
{
	return strtol(text, NULL, 10);
}

static pid_t _launch(const role_t *role)
{
	pid_t pid = fork();

	if (pid < 0)
		err(2, "fork");
	if (!pid)
		exit(stand_in(role));
	return pid;
}

static pid_t _launch_random(long index, long nodes)
{
	static const term_t *class;
	static char node[32], promise[128];
	static role_t role;
	const term_t *option = &options[lrand48() % SRES_COUNT(options)];

	role.step = (int) (index % STEPS_PER_JOB);
	if (!role.step || !class) {
		class = &classes[lrand48() % SRES_COUNT(classes)];
		snprintf(node, sizeof(node), "node%ld",
			 1 + (lrand48() % SRES_MAX(nodes, 1)));
		role.job_id = FIRST_JOB + (index / STEPS_PER_JOB);
		role.cpu = (int) (lrand48() % CPUS);
	}
	snprintf(promise, sizeof(promise), "%s,%s", option->promise,
		 class->promise);
	role.node = node;
	role.class = class->text;
	role.option = option->text;
	role.promise = promise;
	role.cpu_freq = frequencies[lrand48() % SRES_COUNT(frequencies)];
	role.life_ms = lrand48() % LONGEST_LIFE_MS;
	role.log = log_path;
	return _launch(&role);
}

static int _random(long seed, long steps, long kills)
{
	const char *nodes = getenv("TESTBED_NODES");
	long ended = 0, refused = 0, killed = 0, index = 0;
	pid_t live[AT_ONCE] = { 0 }, pid;
	int status;

	srand48(seed);
	for (;;) {
		for (int i = 0; i < AT_ONCE; i++)
			if (!live[i] && ((ended < steps) || (killed < kills)))
				live[i] = _launch_random(
					index++, nodes ? _number(nodes) : 1);
		if ((pid = wait(&status)) < 0)
			break;
		for (int i = 0; i < AT_ONCE; i++)
			live[i] = (live[i] == pid) ? 0 : live[i];
		if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL)) {
			killed++;
			continue;
		}
		if (!WIFEXITED(status) || (WEXITSTATUS(status) > 1))
			errx(2, "a stand-in failed with status %#x", status);
		*(WEXITSTATUS(status) ? &refused : &ended) += 1;

		usleep(lrand48() % 20000);
		pid = live[lrand48() % AT_ONCE];
		if (pid && (killed < kills) && (killed * steps < ended * kills))
			kill(pid, SIGKILL);
	}
	printf("seed=%ld ended=%ld refused=%ld killed=%ld\n", seed, ended,
	       refused, killed);
	return 0;
}

static void _await_log(void)
{
	struct stat log;

	while (stat(log_path, &log) || !log.st_size)
		usleep(10000);
}

/*
 * Half of them are one job's, each with other limits. Its first step reserves
 * a way, and starts alone: the others could take all of the job's groups.
 */
static int _crowd(long steps)
{
	role_t role = { .node = "node1",
			.class = "background",
			.promise = "ways=3,bandwidth=30",
			.life_ms = FOR_EVER_MS,
			.log = log_path };
	int status, failures = 0;

	for (int i = 0; i < steps; i++) {
		int own = i / 2;
		char *option = sres_format(
			"%s=%dways,max_bandwidth=%d%%",
			(own % 3) ? "max_cache" : "private_cache",
			1 + (own % 10), 10 + (10 * (own / 10 % 10)));

		role.job_id = FIRST_JOB + ((i % 2) ? i : 0);
		role.step = (i % 2) ? 0 : own;
		role.cpu = (i % 2) ? (own % CPUS) : 0;
		role.option = (i % 2) ? NULL : option;
		_launch(&role);
		free(option);
		if (!i)
			_await_log();
	}
	while (wait(&status) > 0)
		failures += !!status;
	return !!failures;
}

static int _one(long step)
{
	return stand_in(&(role_t) {
		.node = "node1",
		.job_id = FIRST_JOB,
		.step = (int) step,
		.cpu = 2,
		.class = "background",
		.option = "private_cache=2ways,max_bandwidth=20%,strict",
		.cpu_freq = "performance",
		.promise = "ways=2,bandwidth=20,private=step",
		.log = log_path,
	});
}

int main(int argc, char **argv)
{
	log_path = argv[1];
	if ((argc == 6) && sres_equal(argv[2], "random"))
		return _random(_number(argv[3]), _number(argv[4]),
			       _number(argv[5]));
	if ((argc == 4) && sres_equal(argv[2], "crowd"))
		return _crowd(_number(argv[3]));
	if ((argc == 4) && sres_equal(argv[2], "one"))
		return _one(_number(argv[3]));
	errx(2,
	     "usage: storm LOG random SEED STEPS KILLS | crowd STEPS | one STEP");
}
