/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml and the learned table, kept in memory for slurmctld. */

#include "src/plugins/job_submit/resctrl/site.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

#define TICK_MS 1000
#define TICKS_PER_USER_LOOKUP 10
#define WAIT_SECONDS 5
#define COPY_NAME SRES_CONFIG_NAME ".last_good"

typedef struct {
	char *path;
	char *read; /* the stamp of the file that was last read */
	char *seen; /* and of the file at the last look */
} watched_t;

/* The thread's own. One that hangs may outlive the plugin's next start. */
typedef struct {
	watched_t config;
	watched_t table;
	char *copy_path; /* of the last good file, which outlives slurmctld */
	sres_config_t *in_force; /* or NULL */
	sres_names_t unknown_users; /* that it names */
	int stop; /* an eventfd */
} reader_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sres_site_t site;
static sres_learned_t learned;

static pthread_t thread;
static int stop_fd = -1;
static int ready_fd = -1;

extern const sres_site_t *sres_site_lock(void)
{
	pthread_mutex_lock(&lock);
	return &site;
}

extern void sres_site_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

extern const sres_learned_t *sres_site_learned(void)
{
	return &learned;
}

/* Both take the new contents, and free the old ones outside the lock. */
static void _replace_site(sres_site_t next)
{
	sres_site_t old;

	pthread_mutex_lock(&lock);
	old = site;
	site = next;
	site.generation = old.generation + 1;
	pthread_mutex_unlock(&lock);
	sres_config_free(old.config);
	sres_vec_for_each (user, &old.users)
		free(user->name);
	sres_vec_free(&old.users);
}

static void _replace_learned(sres_learned_t next)
{
	sres_learned_t old;

	pthread_mutex_lock(&lock);
	old = learned;
	learned = next;
	pthread_mutex_unlock(&lock);
	sres_learned_free(&old);
}

/* A file that has changed is read once it has been left alone for a tick. */
static bool _is_new(watched_t *file)
{
	char *stamp = sres_file_stamp(file->path);
	bool is_new = !sres_equal(stamp, file->read) &&
		      (!file->seen || sres_equal(stamp, file->seen));

	if (is_new)
		sres_replace(&file->read, stamp);
	free(file->seen);
	file->seen = stamp;
	return is_new;
}

static void _watch(watched_t *file, const char *path)
{
	sres_replace(&file->path, path);
	sres_replace(&file->read, NULL);
	sres_replace(&file->seen, NULL);
}

static void _add_names(sres_names_t *all, const sres_condition_t *condition)
{
	sres_names_t names = { 0 };

	sres_names_split(&names, condition->users ? condition->users : "", ",");
	sres_vec_for_each (name, &names)
		if (!sres_names_has(all, *name))
			sres_names_add(all, *name);
	sres_names_free(&names);
}

static void _use_config(reader_t *reader)
{
	const sres_config_t *config = reader->in_force;
	sres_names_t users = { 0 };
	sres_site_t next = { 0 };
	uid_t uid;

	/* The site has its own copy, since this thread may outlive it. */
	next.config = config->path ?
			      sres_config_parse(config->text, config->size,
						config->path, NULL, NULL) :
			      sres_config_default();
	sres_vec_for_each (rule, &config->rules)
		_add_names(&users, &rule->when);
	sres_vec_for_each (entry, &config->classes) {
		_add_names(&users, &entry->allow);
		next.classes_have_needs |= !!entry->class.need_bandwidth.unit;
	}
	sres_names_free(&reader->unknown_users);
	sres_vec_for_each (name, &users) {
		if (!uid_from_string(*name, &uid)) {
			*sres_vec_push(&next.users) =
				(sres_named_user_t) { uid, sres_strdup(*name) };
			continue;
		}
		info(SRES_LOG_PREFIX "the user %s is not known yet", *name);
		sres_names_add(&reader->unknown_users, *name);
	}
	sres_names_free(&users);
	_replace_site(next);
}

/* The user may be new, or the directory of users may have been down. */
static bool _knows_more_users(const reader_t *reader)
{
	uid_t uid;

	sres_vec_for_each (name, &reader->unknown_users)
		if (!uid_from_string(*name, &uid))
			return true;
	return false;
}

static void _keep_copy(const reader_t *reader, const sres_config_t *config)
{
	sres_error_t err;

	if (!config->path)
		unlink(reader->copy_path);
	else if (sres_file_replace(config->text, config->size, 0600, &err, "%s",
				   reader->copy_path))
		error(SRES_LOG_PREFIX "%s", err.text);
}

/* Returns the file that is to come into force, or NULL for no change. */
static sres_config_t *_load(const reader_t *reader)
{
	const char *path = reader->config.path;
	sres_error_t err;
	sres_config_t *config = sres_config_load(path, NULL, &err);

	if (config || (err.code == ENOENT)) {
		config = config ? config : sres_config_default();
		_keep_copy(reader, config);
		return config;
	}
	if (!reader->in_force &&
	    (config = sres_config_load(reader->copy_path, NULL, NULL)))
		sres_replace(&config->path, path);
	error(SRES_LOG_PREFIX "%s; %s", err.text,
	      (config || reader->in_force) ?
		      "the last good file stays in force" :
		      "no job gets a class's need or a learned one");
	return config;
}

static void _read_config(reader_t *reader)
{
	sres_config_t *config = _load(reader);

	if (!config)
		return;
	sres_config_free(reader->in_force);
	reader->in_force = config;
	_use_config(reader);
	if (!sres_equal(config->learned_bandwidth, reader->table.path)) {
		_watch(&reader->table, config->learned_bandwidth);
		_replace_learned((sres_learned_t) { 0 });
	}
	if (config->path)
		info(SRES_LOG_PREFIX "%s is in force (hash %s)", config->path,
		     config->hash);
}

static void _read_table(const char *path)
{
	sres_learned_t table;
	sres_error_t err;

	if (sres_learned_read(path, &table, &err))
		error(SRES_LOG_PREFIX "no job gets a learned need: %s",
		      err.text);
	else
		info(SRES_LOG_PREFIX "%s has the needs of %zu names", path,
		     table.count);
	_replace_learned(table);
}

static void *_follow_files(void *argument)
{
	reader_t *reader = argument;
	struct pollfd stop = { .fd = reader->stop, .events = POLLIN };
	unsigned int ticks = 0;

	do {
		if (_is_new(&reader->config))
			_read_config(reader);
		if (!(++ticks % TICKS_PER_USER_LOOKUP) &&
		    _knows_more_users(reader))
			_use_config(reader);
		if (reader->table.path && _is_new(&reader->table))
			_read_table(reader->table.path);
		eventfd_write(ready_fd, 1);
	} while (poll(&stop, 1, TICK_MS) <= 0);
	_watch(&reader->config, NULL);
	_watch(&reader->table, NULL);
	sres_config_free(reader->in_force);
	sres_names_free(&reader->unknown_users);
	free(reader->copy_path);
	close(reader->stop);
	free(reader);
	return NULL;
}

extern int sres_site_start(void)
{
	reader_t *reader = sres_alloc(1, sizeof(*reader));
	char *path = get_extra_conf_path(SRES_CONFIG_NAME);
	struct pollfd ready = { .events = POLLIN };

	_watch(&reader->config, path);
	xfree(path);
	reader->copy_path =
		sres_format("%s/" COPY_NAME, slurm_conf.state_save_location);
	ready.fd = ready_fd = eventfd(0, EFD_CLOEXEC);
	reader->stop = stop_fd = eventfd(0, EFD_CLOEXEC);
	if ((ready_fd < 0) || (stop_fd < 0) ||
	    (errno = sres_thread_start(&thread, _follow_files, reader))) {
		error(SRES_LOG_PREFIX "cannot start a thread: %m");
		sres_close(&stop_fd);
		sres_close(&ready_fd);
		_watch(&reader->config, NULL);
		free(reader->copy_path);
		free(reader);
		return -1;
	}
	poll(&ready, 1, WAIT_SECONDS * 1000);
	return 0;
}

extern void sres_site_stop(void)
{
	if (stop_fd < 0)
		return;
	eventfd_write(stop_fd, 1);
	stop_fd = -1;
	if (!sres_thread_await(thread, WAIT_SECONDS))
		return;
	sres_close(&ready_fd);
	_replace_site((sres_site_t) { 0 });
	_replace_learned((sres_learned_t) { 0 });
}
