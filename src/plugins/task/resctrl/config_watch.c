/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Noticing that resctrl.yaml has been edited. */

#include "src/plugins/task/resctrl/config_watch.h"

#include <libgen.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/config_file.h"
#include "src/resctrl/base/file.h"

extern bool sres_config_watch_is_new(sres_config_watch_t *watch, bool closed)
{
	char *path = sres_config_file_path(), *stamp = sres_file_stamp(path);
	bool is_new = !sres_equal(stamp, watch->read) &&
		      (closed || sres_equal(stamp, watch->seen));

	if (is_new)
		sres_replace(&watch->read, stamp);
	free(watch->seen);
	watch->seen = stamp;
	free(path);
	return is_new;
}

extern void sres_config_watch_free(sres_config_watch_t *watch)
{
	sres_replace(&watch->read, NULL);
	sres_replace(&watch->seen, NULL);
}

extern int sres_config_watch_open(void)
{
	int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	char *path = sres_config_file_path();

	if (fd >= 0)
		inotify_add_watch(fd, dirname(path),
				  IN_CLOSE_WRITE | IN_MOVED_TO);
	free(path);
	return fd;
}

extern bool sres_config_watch_was_closed(int fd)
{
	union {
		struct inotify_event align;
		char bytes[4096];
	} buffer;
	bool found = false;
	ssize_t size;

	while ((size = read(fd, buffer.bytes, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct inotify_event *event =
				(const void *) (buffer.bytes + at);

			found |= event->len &&
				 sres_equal(event->name, SRES_CONFIG_NAME);
			at += (ssize_t) (sizeof(*event) + event->len);
		}
	}
	return found;
}
