/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * resctrl.yaml and the learned table, kept in memory for slurmctld.
 *
 * job_submit runs under slurmctld's locks, and so must wait for no filesystem
 * and no directory of users. A thread does all the reading. It alone changes
 * the site, so it reads that without the lock. It lasts as long as the process.
 */

#include "src/plugins/job_submit/resctrl/job_submit.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

#define SECONDS_PER_USER_LOOKUP 10
#define WAIT_SECONDS 5
#define UNKNOWN_UID ((uid_t) - 1)

typedef struct {
	char *path;
	char *read; /* the stamp of the file that was last read */
	char *seen; /* and of the file at the last look */
} watched_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sres_site_t site;
static watched_t config_file, table_file;
static char *copy_path; /* of the last good file, which outlives slurmctld */
static sem_t first_reading;

extern const sres_site_t *sres_site_lock(void)
{
	pthread_mutex_lock(&lock);
	return &site;
}

extern void sres_site_unlock(void)
{
	pthread_mutex_unlock(&lock);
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

static void _add_users(sres_site_t *next, const sres_condition_t *condition)
{
	sres_names_t names = { 0 };

	sres_names_split(&names, condition->users ? condition->users : "", ",");
	sres_vec_for_each (name, &names) {
		sres_named_user_t *user = sres_vec_push(&next->users);

		user->name = sres_strdup(*name);
		if (!uid_from_string(*name, &user->uid))
			continue;
		user->uid = UNKNOWN_UID;
		info(SRES_LOG_PREFIX "the user %s is not known yet", *name);
	}
	sres_names_free(&names);
}

/* The user may be new, or the directory of users may have been down. */
static void _find_unknown_users(void)
{
	uid_t uid;

	sres_vec_for_each (user, &site.users) {
		if ((user->uid != UNKNOWN_UID) ||
		    uid_from_string(user->name, &uid))
			continue;
		pthread_mutex_lock(&lock);
		user->uid = uid;
		pthread_mutex_unlock(&lock);
	}
}

static void _use_config(sres_config_t *config)
{
	sres_site_t old = site, next = { .config = config,
					 .generation = site.generation + 1,
					 .learned = site.learned };

	sres_vec_for_each (rule, &config->rules)
		_add_users(&next, &rule->when);
	sres_vec_for_each (entry, &config->classes) {
		_add_users(&next, &entry->allow);
		next.classes_have_needs |= !!entry->class.need_bandwidth.unit;
	}
	pthread_mutex_lock(&lock);
	site = next;
	pthread_mutex_unlock(&lock);
	sres_config_free(old.config);
	sres_vec_for_each (user, &old.users)
		free(user->name);
	sres_vec_free(&old.users);
}

static void _use_table(sres_learned_t table)
{
	sres_learned_t old = site.learned;

	pthread_mutex_lock(&lock);
	site.learned = table;
	pthread_mutex_unlock(&lock);
	sres_learned_free(&old);
}

/* Returns the file that is to come into force, or NULL for no change. */
static sres_config_t *_load_config(void)
{
	sres_error_t err;
	sres_config_t *config = sres_config_load(config_file.path, NULL, &err);

	if (config) {
		if (sres_file_replace(config->text, config->size, 0600, &err,
				      "%s", copy_path))
			error(SRES_LOG_PREFIX "%s", err.text);
		return config;
	}
	if (err.code == ENOENT) {
		unlink(copy_path);
		return sres_config_default();
	}
	if (!site.config && (config = sres_config_load(copy_path, NULL, NULL)))
		sres_replace(&config->path, config_file.path);
	error(SRES_LOG_PREFIX "%s; %s", err.text,
	      (config || site.config) ?
		      "the last good file stays in force" :
		      "no job gets a class's need or a learned one");
	return config;
}

static void _read_config(void)
{
	sres_config_t *config = _load_config();

	if (!config)
		return;
	_use_config(config);
	if (!sres_equal(config->learned_bandwidth, table_file.path)) {
		sres_replace(&table_file.path, config->learned_bandwidth);
		sres_replace(&table_file.read, NULL);
		sres_replace(&table_file.seen, NULL);
		_use_table((sres_learned_t) { 0 });
	}
	if (config->path)
		info(SRES_LOG_PREFIX "%s is in force (hash %s)", config->path,
		     config->hash);
}

static void _read_table(void)
{
	sres_learned_t table;
	sres_error_t err;
	int rc = sres_learned_read(table_file.path, &table, &err);

	_use_table(table);
	if (rc)
		error(SRES_LOG_PREFIX "no job gets a learned need: %s",
		      err.text);
	else
		info(SRES_LOG_PREFIX "%s has the needs of %zu names",
		     table_file.path, table.count);
}

static void *_follow_files(void *unused)
{
	for (uint64_t second = 0;; second++) {
		if (_is_new(&config_file))
			_read_config();
		if (table_file.path && _is_new(&table_file))
			_read_table();
		if (!second)
			sem_post(&first_reading);
		if (!(second % SECONDS_PER_USER_LOOKUP))
			_find_unknown_users();
		sleep(1);
	}
	return unused;
}

extern int sres_site_start(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + WAIT_SECONDS };
	pthread_t thread;

	/* Before 23.11, a reconfigure may start the plugin again. */
	if (copy_path)
		return 0;
	config_file.path = get_extra_conf_path(SRES_CONFIG_NAME);
	copy_path = sres_format("%s/" SRES_CONFIG_NAME ".last_good",
				slurm_conf.state_save_location);
	sem_init(&first_reading, 0, 0);
	if ((errno = sres_thread_start(&thread, _follow_files, NULL)))
		return error(SRES_LOG_PREFIX "cannot start a thread: %m");
	sem_timedwait(&first_reading, &deadline);
	return 0;
}
