/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies of the records that must outlast the removal of the ledger. */

#ifndef SRES_LEDGER_BACKUP_H
#define SRES_LEDGER_BACKUP_H

/*
 * Only the ledger knows what the kernel's settings were before we changed them.
 * So such a record has a copy in an extended attribute of the kernel's own
 * directory, which no cleaner of /run reaches and no reboot keeps.
 *
 * These do nothing for other kinds, or where the attribute is refused.
 */

#include "src/resctrl/ledger/ledger.h"

extern void sres_backup_write(const char *root, const sres_record_kind_t *kind,
			      const char *name, const char *text);

/* Returns NULL if there is none. The caller frees it. */
extern char *sres_backup_read(const char *root, const sres_record_kind_t *kind,
			      const char *name);

extern void sres_backup_remove(const char *root, const sres_record_kind_t *kind,
			       const char *name);

/* Adds the names that the list lacks. */
extern void sres_backup_list(const char *root, const sres_record_kind_t *kind,
			     sres_names_t *names);

#endif
