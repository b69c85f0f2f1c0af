/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml and the learned table, kept in memory for slurmctld. */

#include "src/plugins/job_submit/resctrl/site.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

#define TICK_MS 1000
#define TICKS_PER_USER_LOOKUP 10
#define WAIT_SECONDS 5

typedef struct {
	char *path;
	char *read; /* the stamp of the file that was last read */
	char *seen; /* and of the file at the last look */
} watched_t;

/* The thread's own. One that hangs may outlive the plugin's next start. */
typedef struct {
	watched_t config;
	watched_t table;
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
	sres_variants_free(&old.variants);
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

	sres_variants_make(&next.variants, config, sres_hosts_expand,
			   sres_in_hosts);
	sres_vec_for_each (rule, &config->rules)
		_add_names(&users, &rule->when);
	sres_vec_for_each (entry, &config->classes) {
		_add_names(&users, &entry->allow);
		next.classes_ask |= entry->class.limits.private_cache.unit ||
				    entry->class.need_bandwidth.value;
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

static void _read_config(reader_t *reader)
{
	const char *path = reader->config.path;
	sres_error_t err;
	sres_config_t *config = sres_config_load(path, NULL, &err);

	if (config) {
		info(SRES_LOG_PREFIX "%s is in force", path);
	} else if (err.code == ENOENT) {
		info(SRES_LOG_PREFIX
		     "there is no %s, so no job may reserve cache",
		     path);
		config = sres_config_default();
	} else {
		error(SRES_LOG_PREFIX "%s; going on as before", err.text);
		return;
	}
	sres_config_free(reader->in_force);
	reader->in_force = config;
	_use_config(reader);
	if (!sres_equal(config->learned_bandwidth, reader->table.path)) {
		_watch(&reader->table, config->learned_bandwidth);
		_replace_learned((sres_learned_t) { 0 });
	}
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
	ready.fd = ready_fd = eventfd(0, EFD_CLOEXEC);
	reader->stop = stop_fd = eventfd(0, EFD_CLOEXEC);
	if ((ready_fd < 0) || (stop_fd < 0) ||
	    (errno = sres_thread_start(&thread, _follow_files, reader))) {
		error(SRES_LOG_PREFIX "cannot start a thread: %m");
		sres_close(&stop_fd);
		sres_close(&ready_fd);
		_watch(&reader->config, NULL);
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
