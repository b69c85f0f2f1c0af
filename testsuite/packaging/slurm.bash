# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Changed copies of $SLURM_SOURCE, for the tests of building against them.

# copy_slurm_headers DIRECTORY: and the loaders of plugins. That is all that our
# build reads.
copy_slurm_headers() {
	mkdir -p "$1"
	(cd "$SLURM_SOURCE" && find src -name '*.h' -print0 |
		xargs -0 cp --parents -t "$1" META config.h slurm/*.h slurm/*.in \
			src/common/plugin.c src/interfaces/{task,job_submit,acct_gather_interconnect}.c)
}

# copy_slurm_as_26_11 DIRECTORY: with what that release changes for us, and with
# the old version number.
copy_slurm_as_26_11() {
	copy_slurm_headers "$1"
	sed -Ei 's/(\(\*(submit|modify)\)\()/\1slurm_msg_t *msg, /
		/^typedef struct/,/^}/s/uint32_t submit_uid,//' "$1/src/interfaces/job_submit.c"
	sed -i '/^extern.*slurm_hostlist_shift/a extern void slurm_xfree_ptr(void *);' \
		"$1/slurm/slurm.h"
	mkdir -p "$1/src/plugins/task/resctrl"
}
