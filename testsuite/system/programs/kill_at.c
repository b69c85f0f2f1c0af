/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Kills a slurmstepd right after one of its writes, from outside. */

/*
 * kill_at STEP N COMMAND
 *
 * Prints "ready", waits for the slurmstepd of STEP ("7.0") and traces its main
 * thread. After its Nth change to resctrl, cpufreq or the ledger, it prints
 * that change, runs COMMAND while slurmstepd stands still, and kills it. The
 * status is 0 then, 1 if COMMAND failed, and 3 if the step ended first.
 */

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEDGER "/run/slurm-resctrl/"
#define PATIENCE_SECONDS 300

static const char *const watched[] = {
	LEDGER,
	"/sys/fs/resctrl/",
	"/sys/devices/system/cpu/",
};

static void _read_at(pid_t pid, const char *file, off_t offset, char *text,
		     size_t size)
{
	char path[64];
	ssize_t got = 0;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	if ((fd = open(path, O_RDONLY)) >= 0) {
		got = pread(fd, text, size - 1, offset);
		close(fd);
	}
	text[(got > 0) ? got : 0] = '\0';
}

static pid_t _find(const char *step)
{
	char title[64], text[64];
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	pid_t found = 0;

	if (!proc)
		err(2, "/proc");
	snprintf(title, sizeof(title), "slurmstepd: [%s]", step);
	while (!found && (entry = readdir(proc))) {
		pid_t pid = (pid_t) strtol(entry->d_name, NULL, 10);

		/* It starts after us. */
		if (pid <= getpid())
			continue;
		_read_at(pid, "cmdline", 0, text, sizeof(text));
		if (!strncmp(text, title, strlen(title)))
			found = pid;
	}
	closedir(proc);
	return found;
}

/* While we have the ledger's lock, it cannot make its first change. */
static pid_t _catch(const char *step)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(LEDGER "lock", O_RDWR);
	pid_t pid;

	if ((fd < 0) || fcntl(fd, F_OFD_SETLKW, &lock))
		err(2, "cannot lock the ledger");
	puts("ready");
	while (!(pid = _find(step)))
		usleep(100000);
	if (ptrace(PTRACE_SEIZE, pid, 0L, (long) PTRACE_O_TRACESYSGOOD) ||
	    ptrace(PTRACE_INTERRUPT, pid, 0L, 0L))
		err(2, "cannot trace %d", pid);
	close(fd);
	return pid;
}

/* Gives the name of a call that changes a file, and fills in the path. */
static const char *_change(pid_t pid, const struct __ptrace_syscall_info *call,
			   char *path)
{
	off_t first = (off_t) call->entry.args[0];
	char link[64];
	ssize_t size;

	switch (call->entry.nr) {
	case SYS_write:
	case SYS_pwrite64:
		snprintf(link, sizeof(link), "/proc/%d/fd/%d", pid,
			 (int) first);
		size = readlink(link, path, PATH_MAX - 1);
		path[(size > 0) ? size : 0] = '\0';
		return "write";
	case SYS_rename:
		_read_at(pid, "mem", (off_t) call->entry.args[1], path,
			 PATH_MAX);
		return "rename to";
	case SYS_mkdir:
		_read_at(pid, "mem", first, path, PATH_MAX);
		return "mkdir";
	case SYS_rmdir:
	case SYS_unlink:
		_read_at(pid, "mem", first, path, PATH_MAX);
		return "remove";
	default:
		return NULL;
	}
}

static bool _is_watched(const char *path)
{
	for (size_t i = 0; i < sizeof(watched) / sizeof(*watched); i++)
		if (!strncmp(path, watched[i], strlen(watched[i])))
			return true;
	return false;
}

/* Leaves it stopped after that many changes; false if it exits before. */
static bool _follow(pid_t pid, long changes)
{
	struct __ptrace_syscall_info call;
	const char *action = NULL;
	char path[PATH_MAX];
	int status;

	while ((waitpid(pid, &status, __WALL) == pid) && WIFSTOPPED(status)) {
		long pass_on = (status >> 16) ? 0 : WSTOPSIG(status);

		if (pass_on == (SIGTRAP | 0x80)) {
			pass_on = 0;
			if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call),
				   &call) < 0)
				err(2, "cannot read a system call");
			if (call.op == PTRACE_SYSCALL_INFO_ENTRY) {
				action = _change(pid, &call, path);
			} else if (action && !call.exit.is_error &&
				   _is_watched(path) && !--changes) {
				printf("%s %s\n", action, path);
				return true;
			}
		}
		ptrace(PTRACE_SYSCALL, pid, 0L, pass_on);
	}
	return false;
}

int main(int argc, char **argv)
{
	pid_t pid, command;
	int status = 1;

	if (argc < 4)
		errx(2, "usage: kill_at STEP N COMMAND...");
	setvbuf(stdout, NULL, _IOLBF, 0);
	alarm(PATIENCE_SECONDS);
	pid = _catch(argv[1]);
	if (!_follow(pid, strtol(argv[2], NULL, 10)))
		return 3;
	if (!(command = fork())) {
		execvp(argv[3], argv + 3);
		err(2, "%s", argv[3]);
	}
	waitpid(command, &status, 0);
	kill(pid, SIGKILL);
	return !!status;
}
