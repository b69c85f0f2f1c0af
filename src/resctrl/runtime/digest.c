/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Digests that spare a step reading the hardware and every job's record. */

#include "src/resctrl/runtime/digest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/node/resctrl_info.h"

#define DIGEST_DIR SRES_LEDGER_DIR "/" SRES_RECORD_DIGEST
#define JOB_DIR SRES_LEDGER_DIR "/" SRES_RECORD_JOB
#define HARDWARE "hardware"

/* Reading records with fewer claims than this costs less than renewing it. */
#define WORTHWHILE 16

/* It stands before each job in the digest, and the record's name after it. */
typedef struct {
	uint64_t inode;
	size_t name_size;
	size_t job_size;
} entry_t;

extern void sres_digest_allow(void)
{
	sres_dir_make(0755, NULL, DIGEST_DIR);
}

/* A digest begins with the layout, and the key that it holds for. */
static char *_heading(const char *key)
{
	char *heading = sres_packed_layout();

	sres_append(&heading, "\n%s", key);
	return heading;
}

static void _begin(sres_pack_t *pack, const char *key)
{
	char *heading = _heading(key);

	*pack = (sres_pack_t) { 0 };
	sres_pack_bytes(pack, heading, strlen(heading) + 1);
	free(heading);
}

static void _write(sres_pack_t *pack, const char *name)
{
	sres_pack_seal(pack);
	if (sres_file_replace(pack->data, pack->at, 0600, NULL,
			      DIGEST_DIR "/%s", name))
		sres_ledger_remove(SRES_RECORD_DIGEST, name);
	free(pack->data);
}

/* Gives the bytes that the pack reads from, for the caller to free; or NULL. */
static char *_open(sres_pack_t *pack, const char *path, const char *key)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	char *heading = _heading(key), *data = NULL;
	size_t skip = strlen(heading) + 1;
	struct stat status;
	bool good = false;

	if ((fd >= 0) && !fstat(fd, &status) &&
	    ((size_t) status.st_size <= SRES_FILE_LIMIT)) {
		data = sres_resize(NULL, status.st_size, 1);
		good = (read(fd, data, status.st_size) == status.st_size) &&
		       sres_pack_open(pack, data, status.st_size) &&
		       (pack->size >= skip) && !memcmp(data, heading, skip);
	}
	if (fd >= 0)
		close(fd);
	free(heading);
	pack->at = SRES_PACKED_SIZE(skip);
	if (good)
		return data;
	free(data);
	return NULL;
}

/*
 * What sres_hardware_read() finds can change only with the online CPUs, or with
 * the root's schemata: its resources and domains follow the mount's options,
 * and its bandwidths tell their unit. Its masks say nothing, and come and go.
 */
static char *_hardware_key(void)
{
	char *key = sres_file_read(NULL, SRES_MOUNT_POINT "/schemata");
	char *online, *to = key;
	bool cache = false, mask = false;

	if (!key)
		return NULL;
	for (const char *at = key; *at; at++) {
		if ((*at == ';') || (*at == '\n'))
			mask = false;
		if (!mask)
			*to++ = *at;
		if (*at == '\n')
			cache = false;
		cache |= (at[0] == 'L') && ((at[1] == '2') || (at[1] == '3'));
		mask |= cache && (*at == '=');
	}
	*to = '\0';
	online = sres_file_read(NULL, "/sys/devices/system/cpu/online");
	sres_append(&key, "\n%s", online ? online : "");
	free(online);
	return key;
}

static bool _take_hardware(const char *key, sres_hardware_t *hardware)
{
	sres_pack_t pack;
	char *file = _open(&pack, DIGEST_DIR "/" HARDWARE, key);

	if (!file)
		return false;
	sres_pack_hardware(&pack, hardware);
	free(file);
	if (pack.failed)
		sres_hardware_free(hardware);
	return !pack.failed;
}

extern int sres_digest_hardware(bool trust, sres_hardware_t *hardware,
				sres_error_t *err)
{
	char *key = _hardware_key(), *after = NULL;
	sres_pack_t pack;
	int rc = 0;

	if (key && trust && _take_hardware(key, hardware))
		goto done;
	rc = sres_hardware_read("", hardware, err);
	/* Unless a CPU has come or gone meanwhile. */
	if (!rc && key && sres_equal(key, (after = _hardware_key()))) {
		_begin(&pack, key);
		sres_pack_hardware(&pack, hardware);
		_write(&pack, HARDWARE);
	}
done:
	free(key);
	free(after);
	return rc;
}

static int _by_name(const void *a, const void *b)
{
	return strcmp(((const sres_stamp_t *) a)->name,
		      ((const sres_stamp_t *) b)->name);
}

extern int sres_job_digest_open(sres_job_digest_t *digest, const char *own,
				sres_error_t *err)
{
	DIR *dir = opendir(JOB_DIR);
	const struct dirent *entry;
	struct statfs filesystem;
	int rc = 0;

	*digest = (sres_job_digest_t) { .own = own };
	if (!dir)
		return (errno == ENOENT) ?
			       0 :
			       sres_fail_errno(err, "cannot list " JOB_DIR);
	for (errno = 0; (entry = readdir(dir)); errno = 0)
		if (*entry->d_name != '.')
			*sres_vec_push(&digest->records) = (sres_stamp_t) {
				.name = sres_strdup(entry->d_name),
				.inode = entry->d_ino
			};
	if (errno)
		rc = sres_fail_errno(err, "cannot list " JOB_DIR);
	digest->usable = !rc && digest->records.count &&
			 !fstatfs(dirfd(dir), &filesystem) &&
			 (filesystem.f_type == TMPFS_MAGIC);
	closedir(dir);
	if (digest->records.count)
		qsort(digest->records.at, digest->records.count,
		      sizeof(sres_stamp_t), _by_name);
	if (digest->usable && own)
		digest->file = _open(&digest->pack,
				     DIGEST_DIR "/" SRES_DIGEST_JOBS, "");
	digest->pack.in_place = true;
	return rc;
}

/* Moves on to the record's job. The digest is in the order of the records. */
static bool _seek(sres_pack_t *pack, const sres_stamp_t *record)
{
	while (pack->size - pack->at > sizeof(entry_t)) {
		const char *name = pack->data + pack->at + sizeof(entry_t);
		entry_t entry;
		int order;

		memcpy(&entry, pack->data + pack->at, sizeof(entry));
		if ((order = strcmp(name, record->name)) > 0)
			return false;
		pack->at += sizeof(entry) + SRES_PACKED_SIZE(entry.name_size);
		if (!order && (entry.inode == record->inode))
			return true;
		pack->at += entry.job_size;
	}
	return false;
}

extern bool sres_job_digest_take(sres_job_digest_t *digest,
				 sres_stamp_t *record, sres_job_t *job)
{
	sres_pack_t *pack = &digest->pack;

	if (sres_equal(record->name, digest->own))
		return false;
	if (digest->file && !pack->failed && _seek(pack, record))
		sres_pack_job(pack, job);
	else
		record->missed = true;
	record->missed |= pack->failed;
	return !record->missed;
}

static void _write_jobs(const sres_job_digest_t *digest, sres_job_t *job)
{
	sres_pack_t pack;

	_begin(&pack, "");
	sres_vec_for_each (record, &digest->records) {
		entry_t entry = { record->inode, strlen(record->name) + 1, 0 };
		size_t start = pack.at, job_start;

		sres_pack_bytes(&pack, &entry, sizeof(entry));
		sres_pack_bytes(&pack, record->name, entry.name_size);
		job_start = pack.at;
		sres_pack_job(&pack, job++);
		entry.job_size = pack.at - job_start;
		memcpy(pack.data + start, &entry, sizeof(entry));
	}
	_write(&pack, SRES_DIGEST_JOBS);
}

extern char *sres_job_digest_close(sres_job_digest_t *digest, sres_job_t *jobs,
				   size_t count)
{
	bool whole = digest->usable && (count == digest->records.count);
	size_t missed = 0;

	for (size_t i = 0; whole && (i < count); i++)
		if (digest->records.at[i].missed)
			missed += jobs[i].claims.count;
	if (missed >= WORTHWHILE)
		_write_jobs(digest, jobs);
	else if (!digest->own)
		sres_ledger_remove(SRES_RECORD_DIGEST, SRES_DIGEST_JOBS);
	sres_vec_for_each (record, &digest->records)
		free(record->name);
	sres_vec_free(&digest->records);
	return digest->file;
}
