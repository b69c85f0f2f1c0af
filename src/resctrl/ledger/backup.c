/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies of the records that must outlast the removal of the ledger. */

#include "src/resctrl/ledger/backup.h"

#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

/* Only root can read or write attributes named "trusted". */
#define PREFIX "trusted.slurm."

typedef struct {
	char *directory;
	char *attribute;
} place_t;

static bool _find(const char *root, const sres_record_kind_t *kind,
		  const char *name, place_t *place)
{
	if (!kind->backup_on)
		return false;
	place->directory = sres_format("%s%s", root, kind->backup_on);
	place->attribute = sres_format(PREFIX "%s", name);
	return true;
}

static void _free_place(place_t *place)
{
	free(place->directory);
	free(place->attribute);
}

extern void sres_backup_write(const char *root, const sres_record_kind_t *kind,
			      const char *name, const char *text)
{
	place_t place;

	if (!_find(root, kind, name, &place))
		return;
	setxattr(place.directory, place.attribute, text, strlen(text), 0);
	_free_place(&place);
}

extern char *sres_backup_read(const char *root, const sres_record_kind_t *kind,
			      const char *name)
{
	char *text = NULL;
	place_t place;
	ssize_t size;

	if (!_find(root, kind, name, &place))
		return NULL;
	if ((size = getxattr(place.directory, place.attribute, NULL, 0)) > 0) {
		text = sres_alloc(size + 1, 1);
		if (getxattr(place.directory, place.attribute, text, size) < 0)
			sres_replace(&text, NULL);
	}
	_free_place(&place);
	return text;
}

extern void sres_backup_remove(const char *root, const sres_record_kind_t *kind,
			       const char *name)
{
	place_t place;

	if (!_find(root, kind, name, &place))
		return;
	removexattr(place.directory, place.attribute);
	_free_place(&place);
}

extern void sres_backup_list(const char *root, const sres_record_kind_t *kind,
			     sres_names_t *names)
{
	place_t place;
	ssize_t size;
	char *list;

	if (!_find(root, kind, "", &place))
		return;
	list = sres_resize(NULL, XATTR_LIST_MAX, 1);
	size = listxattr(place.directory, list, XATTR_LIST_MAX);
	for (ssize_t at = 0; at < size; at += (ssize_t) strlen(list + at) + 1)
		if (sres_starts_with(list + at, PREFIX) &&
		    !sres_names_has(names, list + at + strlen(PREFIX)))
			sres_names_add(names, list + at + strlen(PREFIX));
	free(list);
	_free_place(&place);
}
