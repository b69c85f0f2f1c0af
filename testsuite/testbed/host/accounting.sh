# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Prepares on the host what slurmdbd and MariaDB need in the guest.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

# Making the system tables under emulation would take most of a minute.
_make_database() {
	local directory=$1 suite=$2

	say "making an empty MariaDB database"
	cp "$checkout/testsuite/testbed/guest/mariadb.cnf" "$scratch"
	quietly in_root "$suite" / mariadb-install-db \
		--defaults-file=/scratch/mariadb.cnf --skip-test-db \
		--datadir="$(inside "$directory")"
}

_fetch_client_library() {
	say "fetching bookworm's MariaDB client library"
	unpack_packages bookworm "$1" libmariadb3
}

# prepare_accounting SUITE: adds to the guest's layer.
prepare_accounting() {
	local suite=$1 target=$scratch/layer/var/lib/testbed

	need_packages "$suite" slurmdbd mariadb-server
	cached "$cache/database/$suite" _make_database "$suite"
	mkdir -p "$target"
	cp -r "$cache/database/$suite" "$target/database"

	# With trixie's client library, slurmdbd dies of error 5027.
	cached "$cache/database/client" _fetch_client_library
	cp -a "$cache/database/client/usr/lib/x86_64-linux-gnu" "$target/lib"
}
