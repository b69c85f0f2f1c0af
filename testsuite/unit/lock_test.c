/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's locks, between processes. */

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/state/ledger.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"

#define GAVE_UP 1

static int held; /* by the test itself */
static int turns[2]; /* a pipe, to which each holder writes its letter */

static void _take_lock(void)
{
	/* At the lowest priority, a waiter can look as if it were stopped. */
	setpriority(PRIO_PROCESS, 0, 0);

	/* Without a node's record, each holder would remove the lock's file. */
	tree_put("", SRES_LEDGER_DIR "/nodes/n");
	held = sres_lock_take(SRES_HOST_LOCK, NULL);
	ck_assert_int_ge(held, 0);
	ck_assert(!pipe(turns));
}

static void _release_lock(void)
{
	sres_lock_release(SRES_HOST_LOCK, held);
}

static void _await_state(pid_t pid, const char *state)
{
	for (bool reached = false; !reached; usleep(1000)) {
		char *status = sres_file_read(NULL, "/proc/%d/status", pid);

		ck_assert_ptr_nonnull(status);
		reached = strstr(status, state);
		free(status);
	}
}

/* Returns once it sleeps, which it does only to wait for the lock. */
static pid_t _start_waiter(char letter, unsigned int seconds_to_hold)
{
	pid_t pid = fork();

	if (!pid) {
		sres_error_t err;

		close(held);
		if (sres_lock_take(SRES_HOST_LOCK, &err) < 0)
			_exit((err.code == ETIMEDOUT) ? GAVE_UP : 2);
		sleep(seconds_to_hold);
		_exit((write(turns[1], &letter, 1) == 1) ? 0 : 2);
	}
	_await_state(pid, "State:\tS");
	return pid;
}

static int _exit_status(pid_t pid)
{
	int status;

	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert(WIFEXITED(status));
	return WEXITSTATUS(status);
}

/* Waits for the end of every waiter. */
static char *_letters_of_holders(void)
{
	close(turns[1]);
	return sres_read_all(turns[0], false);
}

START_TEST(waiters_get_the_lock_in_the_order_of_their_coming)
{
	_take_lock();
	for (const char *letter = "abcdef"; *letter; letter++)
		_start_waiter(*letter, 0);

	/* Nor does one pass them that comes while the lock is free. */
	_release_lock();
	held = sres_lock_take(SRES_HOST_LOCK, NULL);
	ck_assert_int_eq(write(turns[1], "z", 1), 1);
	_release_lock();
	assert_takes(_letters_of_holders(), "abcdefz");
}
END_TEST

START_TEST(a_stopped_waiter_holds_up_nobody)
{
	pid_t stopped, behind;

	_take_lock();
	stopped = _start_waiter('a', 0);
	kill(stopped, SIGSTOP);
	_await_state(stopped, "State:\tT");
	behind = _start_waiter('b', 0);
	_release_lock();
	ck_assert_int_eq(_exit_status(behind), 0);
	kill(stopped, SIGCONT);
	assert_takes(_letters_of_holders(), "ba");
}
END_TEST

START_TEST(a_wait_outlasts_several_holders_but_not_any_number)
{
	const unsigned int seconds = 3;
	pid_t waiters[(SRES_LOCK_QUEUE_SECONDS / 3) + 3];

	_take_lock();
	for (size_t i = 0; i < SRES_COUNT(waiters); i++)
		waiters[i] = _start_waiter('a', seconds);
	_release_lock();
	ck_assert_int_eq(_exit_status(waiters[3]), 0);
	ck_assert_int_eq(_exit_status(waiters[SRES_COUNT(waiters) - 1]),
			 GAVE_UP);
}
END_TEST

START_TEST(the_wall_clock_does_not_make_a_lock_stuck)
{
	const struct timespec long_ago[2] = { 0 };

	_take_lock();
	ck_assert(!futimens(held, long_ago));
	ck_assert(!sres_lock_seems_stuck(SRES_HOST_LOCK));
	ck_assert_int_eq(sres_lock_is_stuck(SRES_HOST_LOCK), 1);
	ck_assert(sres_lock_seems_stuck(SRES_HOST_LOCK));
	_release_lock();
	ck_assert_int_eq(sres_lock_is_stuck(SRES_HOST_LOCK), 0);
}
END_TEST

START_TEST(only_the_holder_is_reported)
{
	char *holder = sres_format("is held by process %d (", getpid());

	_take_lock();
	_start_waiter('a', 0);
	sres_lock_report_holder(SRES_HOST_LOCK);
	_release_lock();
	ck_assert_uint_eq(sres_log()->count, 1);
	assert_contains(sres_log()->at[0].text, holder);

	free(holder);
}
END_TEST

static void _link_proc(void)
{
	tree_link("/proc", "/proc");
}

extern void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, _link_proc, NULL);
	tcase_add_test(tests,
		       waiters_get_the_lock_in_the_order_of_their_coming);
	tcase_add_test(tests, a_stopped_waiter_holds_up_nobody);
	tcase_add_test(tests,
		       a_wait_outlasts_several_holders_but_not_any_number);
	tcase_add_test(tests, the_wall_clock_does_not_make_a_lock_stuck);
	tcase_add_test(tests, only_the_holder_is_reported);
}
