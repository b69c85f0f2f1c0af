# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A build of the released commit, to upgrade from and to compare with.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

readonly RELEASED_COMMIT=d8e63eb

_git() {
	git -C "$checkout" -c safe.directory="$checkout" "$@"
}

_unpack_released() {
	_git archive "$RELEASED_COMMIT" | tar -x -C "$1"
}

_install_released() {
	local suite=$1 tree=$2

	say "building the released commit"
	quietly run_make "$suite"
	quietly run_make "$suite" install DESTDIR=/scratch/layer/released
	quietly run_make "$suite" -C testsuite/bench step
	cp "$tree/testsuite/bench/step" "$scratch/layer/released"
}

_build_released() {
	local checkout=$cache/released/$RELEASED_COMMIT

	with_tree "$1" "$1" _install_released
}

# add_released SUITE: puts what that commit installs under /released in the
# layer, with its benchmark program as /released/step.
add_released() {
	if ! _git cat-file -e "$RELEASED_COMMIT^{commit}" 2>/dev/null; then
		say "there is no git history here, so the released commit is not built"
		return 0
	fi
	cached "$cache/released/$RELEASED_COMMIT" _unpack_released
	_build_released "$1"
}
