# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What every tool that uses the test bed needs: messages, the cache, locks, and
# namespaces that take all processes and mounts with them when the tool ends.

# shellcheck disable=SC2034 # for the tools
checkout=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
cache=${SLURM_RESCTRL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/slurm-resctrl}
cache=$(realpath -m "$cache")
# A tmpfs that only this run sees.
scratch=$cache/scratch

# The status of a run in which the test bed itself failed, as for env(1).
readonly TESTBED_FAILED=125

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "$TESTBED_FAILED"
}

misused() {
	say "$* (see --help)"
	exit 2
}

# quietly COMMAND...: shows the output only if COMMAND fails, and then exits.
quietly() {
	local log=$scratch/log.$BASHPID

	"$@" >"$log" 2>&1 </dev/null && return
	tail -n 60 "$log" >&2
	die "failed: $*"
}

# locked NAME COMMAND...: one run at a time among all that share the cache.
locked() {
	local name=$1 lock

	shift
	exec {lock}>"$cache/locks/$name"
	if ! flock --nonblock "$lock"; then
		say "waiting for another run, which holds $name"
		flock "$lock"
	fi
	"$@"
	exec {lock}>&-
}

# cached DIR FUNCTION ARG...: unless DIR exists, has "FUNCTION NEW ARG..." fill
# a new directory, which becomes DIR only when it is complete.
cached() {
	local name=${1#"$cache"/}

	[[ -d $1 ]] || locked "${name//\//-}" _fill "$@"
}

_fill() {
	local directory=$1 fill=$2

	shift 2
	[[ ! -d $directory ]] || return 0
	rm -rf --one-file-system "$directory.new"
	mkdir -p "$directory.new"
	"$fill" "$directory.new" "$@"
	mv "$directory.new" "$directory"
}

_install_host_packages() {
	say "installing $* on this machine"
	quietly apt-get update
	quietly env DEBIAN_FRONTEND=noninteractive apt-get install --yes \
		--no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

# need_on_host PROGRAM...: each comes from the Debian package of its name.
need_on_host() {
	local program missing=()

	for program; do
		command -v "$program" >/dev/null || missing+=("$program")
	done
	((${#missing[@]} == 0)) ||
		locked host _install_host_packages "${missing[@]}"
}

# enter_sandbox ARG...: starts the calling tool again with these arguments, as
# root and as process 1 of its own namespaces. Returns only in there.
enter_sandbox() {
	if (($$ == 1)) && [[ ${TESTBED_SANDBOX-} ]]; then
		unset TESTBED_SANDBOX
		trap 'exit 130' INT
		trap 'exit 143' TERM
		umask 022
		mkdir -p "$scratch" "$cache/locks"
		mount -t tmpfs -o mode=755 scratch "$scratch"
		return
	fi

	[[ $HOSTTYPE == x86_64 && -x /usr/bin/apt-get ]] ||
		die "the test bed needs Debian on x86-64"
	mkdir -p "$cache" || die "cannot create $cache"
	if ((EUID != 0)); then
		command -v sudo >/dev/null ||
			die "the test bed needs root, and there is no sudo"
		exec sudo env SLURM_RESCTRL_CACHE="$cache" "$0" "$@"
	fi

	# unshare ignores SIGTERM, so this shell stays to be killed in its place.
	TESTBED_SANDBOX=1 setpriv --pdeathsig KILL \
		unshare --mount --pid --fork --kill-child --mount-proc \
		"$BASH" "$0" "$@" || exit
	exit 0
}
