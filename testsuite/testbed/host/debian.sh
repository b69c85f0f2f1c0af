# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Debian roots in the cache: making them, adding packages, running in them.

: "${cache:?}" "${scratch:?}"

# QEMU, the linters and the sanitizers run in this one, whatever the guest gets.
readonly TOOLS_SUITE=trixie

# The Debian suite that has a Slurm release.
suite_of_slurm() {
	case $1 in
	22.05) echo bookworm ;;
	24.11) echo trixie ;;
	*) return 1 ;;
	esac
}

_host_mirror() {
	# shellcheck disable=SC2016 # apt's own placeholder
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

_bootstrap() {
	local root=$1 suite=$2 mirror sources option options=()

	need_on_host mmdebstrap
	[[ $(_host_mirror) ]] || quietly apt-get update
	mirror=$(_host_mirror)
	[[ $mirror ]] || die "apt on this machine knows no Debian mirror"
	sources=("deb $mirror $suite main" "deb-src $mirror $suite main")
	[[ $suite != "$TOOLS_SUITE" ]] ||
		sources+=("${sources[@]/%"$suite main"/$suite-backports main}")
	while read -r option; do
		options+=(--aptopt="$option")
	done < <(apt-config dump | grep -E '^Acquire::(https?::Proxy|Check-)')

	say "making a Debian $suite root (about a minute, once)"
	quietly mmdebstrap --variant=apt --mode=root --skip=cleanup/apt/lists \
		--dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' \
		--aptopt='APT::Install-Recommends false' \
		--aptopt='Acquire::Languages none' \
		--aptopt='Acquire::Retries 3' \
		"${options[@]}" "$suite" "$root" "${sources[@]}"
	# Packages must not start their daemons on this machine.
	printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
	chmod +x "$root/usr/sbin/policy-rc.d"
}

# open_root SUITE: makes the root if need be, and readies it for in_root. In
# there the cache is /cache, and this run's scratch directory is /scratch.
# SUITE-clean is a second root of that suite.
open_root() {
	local suite=$1 view=$scratch/roots/$1 file

	[[ ! -d $view ]] || return 0
	cached "$cache/roots/$suite" _bootstrap "${suite%-clean}"
	mkdir -p "$view" "$cache/roots/$suite"/{cache,scratch,src}
	mount --bind "$cache/roots/$suite" "$view"
	mount -t proc proc "$view/proc"
	mount -t tmpfs tmp "$view/tmp"
	mount --rbind /dev "$view/dev"
	mount --bind "$cache" "$view/cache"
	mount --bind "$scratch" "$view/scratch"
	for file in /etc/hosts /etc/resolv.conf; do
		[[ -e $file ]] || continue
		[[ -e $view$file ]] || : >"$view$file"
		mount --bind "$file" "$view$file"
	done
}

# inside PATH: what a path in the cache or in scratch is called in a root.
inside() {
	case $1 in
	"$scratch"*) echo "/scratch${1#"$scratch"}" ;;
	*) echo "/cache${1#"$cache"}" ;;
	esac
}

# in_root SUITE DIRECTORY [NAME=VALUE...] COMMAND...
in_root() {
	local suite=$1 directory=$2

	shift 2
	chroot "$scratch/roots/$suite" env -i -C "$directory" HOME=/root \
		PATH=/usr/lib/ccache:/usr/sbin:/usr/bin LC_ALL=C.UTF-8 \
		CCACHE_DIR=/cache/ccache DEBIAN_FRONTEND=noninteractive \
		${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

# apt_get SUITE DIRECTORY ARG...: tries again with new lists, since the mirror
# drops the versions that old ones name.
apt_get() {
	local apt=(in_root "$1" "$2" apt-get --yes -o APT::Sandbox::User=root)

	shift 2
	"${apt[@]}" "$@" && return
	"${apt[@]}" update && "${apt[@]}" "$@"
}

_install_packages() {
	local suite=$1 marks=$2 package

	shift 2
	say "installing in the $suite root: $*"
	# Finish whatever an interrupted run began.
	if [[ -e $marks/.busy ]]; then
		in_root "$suite" / dpkg --configure -a &>/dev/null || true
		quietly apt_get "$suite" / install --fix-broken
	fi
	mkdir -p "$marks"
	: >"$marks/.busy"
	quietly apt_get "$suite" / install --no-upgrade "$@"
	for package; do
		: >"$marks/${package%/*}"
	done
	rm -f "$marks/.busy" "$cache/roots/$suite"/var/cache/apt/archives/*.deb
}

# need_packages SUITE PACKAGE[/SUITE]...: opens the root, adds what it lacks.
need_packages() {
	local suite=$1 marks=$cache/roots/$1/var/lib/testbed package missing=()

	shift
	open_root "$suite"
	for package; do
		[[ -e $marks/${package%/*} ]] || missing+=("$package")
	done
	((${#missing[@]} == 0)) || locked "apt-$suite" \
		_install_packages "$suite" "$marks" "${missing[@]}"
}

# unpack_packages SUITE DIRECTORY PACKAGE...: their files, without installing.
unpack_packages() {
	local suite=$1 directory=$2 package

	shift 2
	open_root "$suite"
	quietly apt_get "$suite" "$(inside "$directory")" download "$@"
	for package in "$directory"/*.deb; do
		dpkg-deb --extract "$package" "$directory"
		rm "$package"
	done
}

_unpack_with_dependencies() {
	local directory=$1 suite=$2 package

	shift 2
	say "fetching for the guest: $*"
	mkdir -p "$scratch/archives/partial"
	locked "apt-$suite" quietly apt_get "$suite" / install --download-only \
		--no-upgrade -o Dir::Cache::archives=/scratch/archives "$@"
	for package in "$scratch"/archives/*.deb; do
		[[ ! -e $package ]] || dpkg-deb --extract "$package" "$directory"
	done
	rm -r "$scratch/archives"
}

# add_unpacked SUITE PACKAGE...: puts their files into the guest's layer, with
# those of the dependencies that the root lacks. No script of theirs runs, and
# the root stays as it is for other boots.
add_unpacked() {
	local suite=$1 key

	shift
	key=$(cksum <<<"$*")
	key=$cache/unpacked/$suite-${key%% *}
	cached "$key" _unpack_with_dependencies "$suite" "$@"
	cp -a "$key/." "$scratch/layer"
}
