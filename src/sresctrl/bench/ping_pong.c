/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One timed run of ping-pong over two pipes, and where its sides run. */

#include "src/sresctrl/bench/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <libmount.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* The options that say where the two sides of bench pipe run. */

#define CGROUP_DIR "/sys/fs/cgroup/"
#define MON_GROUPS "/mon_groups/"

/* Reads one side's value. EINVAL is a usage error; other codes are failures. */
typedef int (*reader_t)(const char *text, sres_ping_pong_t *ping_pong, int side,
			sres_error_t *err);

static int _read_cpu(const char *text, sres_ping_pong_t *ping_pong, int side,
		     sres_error_t *err)
{
	uint64_t cpu;

	if (!sres_parse_u64(text, 10, &cpu) || (cpu >= SRES_BITSET_LIMIT))
		return sres_value_refuse(err, text,
					 "is not the number of a CPU");
	ping_pong->places[side].cpu = (int) cpu;
	return 0;
}

/* Finds the mount that perf uses: cgroup v1's perf_event, or else v2. */
static char *_find_cgroup_mount(void)
{
	struct libmnt_table *table =
		mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *fs;
	char *found = NULL;

	while (table && !mnt_table_next_fs(table, iter, &fs)) {
		const char *type = mnt_fs_get_fstype(fs);

		if ((sres_equal(type, "cgroup2") && !found) ||
		    (sres_equal(type, "cgroup") &&
		     !mnt_fs_get_option(fs, "perf_event", NULL, NULL)))
			sres_replace(&found, mnt_fs_get_target(fs));
	}
	mnt_free_iter(iter);
	mnt_unref_table(table);
	return found;
}

static int _fail_missing(const char *what, const char *path, sres_error_t *err)
{
	char *safe = sres_printable(path, 200);

	sres_fail(err, ENOENT, "there is no %s %s", what, safe);
	free(safe);
	return -1;
}

static int _read_cgroup(const char *text, sres_ping_pong_t *ping_pong, int side,
			sres_error_t *err)
{
	const char *file = "cgroup.procs";
	char *path = NULL;
	int rc = 0;

	if (sres_starts_with(text, CGROUP_DIR))
		path = sres_strdup(text);
	else if ((path = _find_cgroup_mount()))
		sres_append(&path, "/%s", text);
	else
		return sres_fail(err, ENODEV, "no cgroup hierarchy is mounted");

	if (ping_pong->threaded)
		file = sres_file_exists("%s/cgroup.threads", path) ?
			       "cgroup.threads" :
			       "tasks";
	if (sres_file_exists("%s/cgroup.procs", path))
		ping_pong->places[side].cgroup =
			sres_format("%s/%s", path, file);
	else
		rc = _fail_missing("cgroup", path, err);
	free(path);
	return rc;
}

static bool _is_single_name(const char *name)
{
	return !name || (!strchr(name, '/') && !sres_equal(name, ".") &&
			 !sres_equal(name, ".."));
}

/* "/", "NAME", "mon_groups/NAME" or "NAME/mon_groups/NAME"; or its path. */
static int _read_group(const char *text, sres_ping_pong_t *ping_pong, int side,
		       sres_error_t *err)
{
	const char *name = text, *control, *monitor = NULL, *group;
	sres_placement_t *place = &ping_pong->places[side];
	char *path, *split;
	int rc = 0;

	if (sres_starts_with(name, SRES_MOUNT_POINT))
		name += strlen(SRES_MOUNT_POINT);
	path = sres_format("/%s", name + strspn(name, "/"));
	if (path[1] && (path[strlen(path) - 1] == '/'))
		path[strlen(path) - 1] = '\0';
	if ((split = strstr(path, MON_GROUPS))) {
		monitor = split + strlen(MON_GROUPS);
		*split = '\0';
	}
	control = *path ? (path + 1) : "";
	place->control = sres_group_path(control, NULL);
	if (monitor)
		place->monitor = sres_group_path(control, monitor);
	group = monitor ? place->monitor : place->control;

	if (!_is_single_name(control) || !_is_single_name(monitor))
		rc = sres_value_refuse(err, text,
				       "is not the name of a resctrl group");
	else if (!sres_file_exists("%s/tasks", group))
		rc = _fail_missing("resctrl group", group, err);
	free(path);
	return rc;
}

/* Reads SEND,RECV. With one_is_enough, a single value is for both sides. */
static int _read_pair(const sres_args_t *args, const char *name,
		      bool one_is_enough, reader_t reader,
		      sres_ping_pong_t *ping_pong)
{
	const char *text = sres_flag(args, name), *comma, *second;
	sres_error_t err;
	char *first;
	int rc;

	if (!text)
		return SRES_EXIT_OK;
	comma = strchr(text, ',');
	second = comma ? (comma + 1) : text;
	first = sres_strndup(text, strcspn(text, ","));
	if (!*first || !*second || strchr(second, ',') ||
	    (!comma && !one_is_enough))
		rc = sres_value_refuse(&err, text,
				       "is not of the form SEND,RECV");
	else
		rc = reader(first, ping_pong, SRES_SENDER, &err) ||
		     reader(second, ping_pong, SRES_RECEIVER, &err);
	free(first);
	if (!rc)
		return SRES_EXIT_OK;
	if (err.code == EINVAL)
		return sres_usage_error(args, "--%s: %s", name, err.text);
	return sres_print_error("--%s: %s", name, err.text);
}

extern int sres_placement_read(const sres_args_t *args,
			       sres_ping_pong_t *ping_pong)
{
	int status;

	for (int i = 0; i < SRES_SIDES; i++)
		ping_pong->places[i] = (sres_placement_t) { .cpu = -1 };
	if ((status = _read_pair(args, "cpus", true, _read_cpu, ping_pong)) ||
	    (status = _read_pair(args, "cgroups", false, _read_cgroup,
				 ping_pong)))
		return status;
	return _read_pair(args, "groups", false, _read_group, ping_pong);
}

extern void sres_placement_free(sres_ping_pong_t *ping_pong)
{
	for (int i = 0; i < SRES_SIDES; i++) {
		free(ping_pong->places[i].cgroup);
		free(ping_pong->places[i].control);
		free(ping_pong->places[i].monitor);
	}
}

/* One timed run of ping-pong over two pipes. */

/*
 * When one side fails, the other keeps waiting on its pipe until the command
 * kills it. So the error that is reported is the first one, not a closed pipe.
 */
typedef struct {
	const sres_ping_pong_t *ping_pong;
	int which;
	int in;
	int out;
	int epoll; /* -1 if reads block */
	char *message;
	uint64_t *ns; /* shared with the command */
	sres_error_t *err;
} side_t;

static const char *const roles[] = { "the sender", "the receiver" };

static int _move_to_place(const sres_placement_t *place, sres_error_t *err)
{
	pid_t thread = (pid_t) syscall(SYS_gettid);
	char id[16];

	snprintf(id, sizeof(id), "%d", (int) thread);
	/* The cgroup first: joining a cpuset resets the affinity. */
	if (place->cgroup && sres_file_write(id, err, "%s", place->cgroup))
		return -1;
	if ((place->cpu >= 0) && sres_workers_pin(place->cpu, err))
		return -1;
	if (place->control && sres_fs_move_thread(place->control, id, err))
		return -1;
	if (place->monitor)
		return sres_fs_move_thread(place->monitor, id, err);
	return 0;
}

static int _receive(const side_t *side)
{
	size_t size = side->ping_pong->write_size;

	for (size_t done = 0; done < size;) {
		struct epoll_event event;
		ssize_t got = -1;

		if ((side->epoll < 0) ||
		    (epoll_wait(side->epoll, &event, 1, -1) >= 0))
			got = read(side->in, side->message + done, size - done);
		if (got > 0)
			done += got;
		else if (!got)
			return sres_fail(side->err, EPIPE,
					 "the pipe is closed");
		else if ((errno != EINTR) && (errno != EAGAIN))
			return sres_fail_errno(side->err,
					       "cannot read the pipe");
	}
	return 0;
}

static int _send(const side_t *side)
{
	struct pollfd writable = { .fd = side->out, .events = POLLOUT };
	size_t size = side->ping_pong->write_size;

	for (size_t done = 0; done < size;) {
		ssize_t put =
			write(side->out, side->message + done, size - done);

		if (put >= 0)
			done += put;
		else if (errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			return sres_fail_errno(side->err,
					       "cannot write the pipe");
	}
	return 0;
}

static int _exchange(const side_t *side, uint64_t loops)
{
	bool sends_first = (side->which == SRES_SENDER);

	while (loops--)
		if (sends_first ? (_send(side) || _receive(side)) :
				  (_receive(side) || _send(side)))
			return -1;
	return 0;
}

static int _set_up_epoll(side_t *side)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (((side->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0) ||
	    epoll_ctl(side->epoll, EPOLL_CTL_ADD, side->in, &event))
		return sres_fail_errno(side->err, "cannot set up epoll");
	return 0;
}

/* Frees nothing, because its process ends right afterwards. */
static int _run_side(void *context, sres_error_t *err)
{
	side_t *side = context;
	const sres_ping_pong_t *ping_pong = side->ping_pong;
	uint64_t start;

	side->err = err;
	if (!(side->message = calloc(1, ping_pong->write_size)))
		return sres_fail_errno(err, "cannot allocate the message");
	/* One untimed exchange waits until the other side is ready too. */
	if (_move_to_place(&ping_pong->places[side->which], err) ||
	    (ping_pong->nonblocking && _set_up_epoll(side)) ||
	    _exchange(side, 1))
		return -1;
	start = sres_clock_ns();
	if (_exchange(side, ping_pong->loops))
		return -1;
	if (side->which == SRES_SENDER)
		*side->ns = SRES_MAX(sres_clock_ns() - start, 1);
	return 0;
}

/* The first thread to fail reports its error and ends the process. */
static void *_run_thread(void *context)
{
	static pthread_mutex_t failing = PTHREAD_MUTEX_INITIALIZER;
	side_t *side = context;
	sres_error_t own, *shared = side->err;

	if (_run_side(side, &own)) {
		pthread_mutex_lock(&failing);
		sres_fail(shared, own.code, "%s: %s", roles[side->which],
			  own.text);
		_exit(1);
	}
	side->err = NULL;
	return NULL;
}

static int _run_both_threads(void *context, sres_error_t *err)
{
	side_t *sides = context;
	pthread_t receiver;

	sides[SRES_SENDER].err = sides[SRES_RECEIVER].err = err;
	if ((errno = pthread_create(&receiver, NULL, _run_thread,
				    &sides[SRES_RECEIVER])))
		return sres_fail_errno(err, "cannot start a thread");
	_run_thread(&sides[SRES_SENDER]);
	pthread_join(receiver, NULL);
	return 0;
}

static int _make_pipe(const sres_ping_pong_t *ping_pong, side_t *from,
		      side_t *to, sres_error_t *err)
{
	static bool warned;
	int ends[2], size = (int) ping_pong->write_size;

	if (pipe2(ends, O_CLOEXEC | (ping_pong->nonblocking ? O_NONBLOCK : 0)))
		return sres_fail_errno(err, "cannot make a pipe");
	to->in = ends[0];
	from->out = ends[1];
	if ((fcntl(to->in, F_GETPIPE_SZ) < size) &&
	    (fcntl(to->in, F_SETPIPE_SZ, size) < 0) && !warned) {
		fprintf(stderr,
			"sresctrl: warning: cannot resize a pipe to %d bytes (see /proc/sys/fs/pipe-max-size), so messages go in parts: %s\n",
			size, strerror(errno));
		warned = true;
	}
	return 0;
}

static int _start_workers(sres_workers_t *workers, side_t *sides,
			  sres_error_t *err)
{
	if (sides->ping_pong->threaded)
		return sres_workers_start(workers, "the threads",
					  _run_both_threads, sides, err);
	for (int i = 0; i < SRES_SIDES; i++)
		if (sres_workers_start(workers, roles[i], _run_side, &sides[i],
				       err))
			return -1;
	return 0;
}

extern int sres_ping_pong_run(const sres_ping_pong_t *ping_pong, uint64_t *ns,
			      sres_error_t *err)
{
	uint64_t *result = sres_workers_share(sizeof(*result), err);
	side_t sides[SRES_SIDES];
	sres_workers_t workers = { 0 };
	bool failed;

	if (!result)
		return -1;
	for (int i = 0; i < SRES_SIDES; i++)
		sides[i] = (side_t) {
			.ping_pong = ping_pong,
			.which = i,
			.in = -1,
			.out = -1,
			.epoll = -1,
			.ns = result,
		};
	failed = _make_pipe(ping_pong, &sides[0], &sides[1], err) ||
		 _make_pipe(ping_pong, &sides[1], &sides[0], err) ||
		 _start_workers(&workers, sides, err) ||
		 sres_workers_join(&workers, err);
	sres_workers_free(&workers);
	for (int i = 0; i < SRES_SIDES; i++) {
		sres_close(&sides[i].in);
		sres_close(&sides[i].out);
	}
	*ns = *result;
	munmap(result, sizeof(*result));
	return failed ? -1 : 0;
}
