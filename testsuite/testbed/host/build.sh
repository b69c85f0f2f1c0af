# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Builds a copy of the working tree inside a Debian root, against its Slurm.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

readonly BUILD_PACKAGES=(
	gcc libc6-dev make ccache autoconf automake libtool pkg-config
	libmount-dev libyaml-dev libjson-c-dev libsmartcols-dev check
	libslurm-dev
	dpkg-dev xz-utils libmunge-dev # to unpack and configure Slurm's source
)
readonly SANITIZERS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
# Both as seen in a root.
readonly SLURM_SOURCE=/usr/src/slurm
readonly SLURM_PLUGINS=/usr/lib/x86_64-linux-gnu/slurm-wlm

_fetch_slurm_source() {
	local directory=$1 suite=$2 download=$scratch/slurm-$2

	say "fetching and configuring the source of $suite's Slurm"
	mkdir "$download"
	quietly apt_get "$suite" "$(inside "$download")" source slurm-wlm
	cp -a "$download"/slurm-wlm-*/. "$directory"
	rm -r "$download"
	quietly in_root "$suite" "$SLURM_SOURCE.new" CCACHE_DISABLE=1 \
		./configure --prefix=/usr --sysconfdir=/etc/slurm \
		--disable-dependency-tracking
}

# The files of the working tree, sorted, each ended by a NUL.
list_sources() {
	local file

	if [[ -e $checkout/.git ]]; then
		git -C "$checkout" -c safe.directory="$checkout" ls-files -z \
			--cached --others --exclude-standard
	else
		find "$checkout" ! -type d -printf '%P\0'
	fi | while read -rd '' file; do
		[[ ! -e $checkout/$file ]] || printf '%s\0' "$file"
	done | LC_ALL=C sort -zu
}

# Files are compared by content and get the time of the copy. With their own
# time, an edit made during a build would look older than its stale object.
_copy_sources() {
	local work=$1

	list_sources >"$work/files.new"
	touch "$work/files"
	LC_ALL=C comm -z -23 "$work/files" "$work/files.new" |
		env -C "$work/src" xargs -0 rm -f --
	rsync --checksum --links --perms --from0 --files-from="$work/files.new" \
		"$checkout/" "$work/src"
	mv "$work/files.new" "$work/files"
}

_configure() {
	local suite=$1 work=$2 settings

	shift 2
	set -- --prefix=/usr --sysconfdir=/etc/slurm --enable-werror \
		--with-slurm-source="$SLURM_SOURCE" \
		--with-slurm-plugindir="$SLURM_PLUGINS" "$@"
	# Beyond these, the Makefiles bring themselves up to date.
	settings=$(cd "$work/src" && echo "$@" &&
		find configure.ac auxdir -name '*.ac' -o -name 'x_ac_*.m4' |
		sort | xargs cat | cksum)
	[[ ! -e $work/configured || $(<"$work/configured") != "$settings" ]] ||
		return 0

	say "configuring"
	rm -f "$work/configured"
	quietly in_root "$suite" /src autoreconf --install
	quietly in_root "$suite" /src ./configure "$@"
	echo "$settings" >"$work/configured"
}

_with_tree() {
	local suite=$1 work=$2 action=$3

	shift 3
	mkdir -p "$work/src"
	_copy_sources "$work"
	mount --bind "$work/src" "$scratch/roots/$suite/src"
	_configure "$suite" "$work" "$@"
	"$action" "$suite" "$work/src"
	umount "$scratch/roots/$suite/src"
}

# need_slurm_source SUITE: and all that it takes to build against it.
need_slurm_source() {
	need_packages "$1" "${BUILD_PACKAGES[@]}"
	cached "$cache/roots/$1$SLURM_SOURCE" _fetch_slurm_source "$1"
}

# tree_key NAME: what this checkout's tree of that name is called in the cache.
tree_key() {
	local sum

	sum=$(cksum <<<"$checkout")
	echo "${checkout##*/}-${sum%% *}-$1"
}

# with_tree SUITE NAME FUNCTION [CONFIGURE_ARG...]: brings this checkout's build
# tree of that NAME up to date, configured, and calls "FUNCTION SUITE TREE".
# Every tree is /src in the root, so that all checkouts share their ccache hits.
with_tree() {
	local suite=$1 name=$2 key

	shift 2
	need_on_host rsync
	need_slurm_source "$suite"
	key=$(tree_key "$name")
	locked "build-$key" _with_tree "$suite" "$cache/build/$key" "$@"
}

# run_make SUITE ARG...
run_make() {
	in_root "$1" /src make --silent --jobs="$(nproc)" "${@:2}"
}

# The guest gets a copy, so that the next build cannot change it under its feet.
add_tests_to_layer() {
	local suite=$1 tree=$2 programs

	say "building"
	quietly run_make "$suite"
	for programs in testsuite/system/programs testsuite/bench; do
		quietly run_make "$suite" -C "$programs" helpers
	done
	mkdir -p "$scratch/layer"
	cp -a "$tree" "$scratch/layer/src"
}

add_build_to_layer() {
	add_tests_to_layer "$@"
	quietly run_make "$1" install DESTDIR=/scratch/layer
}

# build_layer SUITE: fills $scratch/layer, which goes over the guest's root,
# with the installed files and the built tree.
build_layer() {
	with_tree "$1" "$1" add_build_to_layer
}

_add_sanitized() {
	local suite=$1 tree=$2 plugin=src/plugins/task/resctrl

	say "building with sanitizers"
	quietly run_make "$suite" -C src/resctrl
	quietly run_make "$suite" -C "$plugin"
	install -D -t "$scratch/layer/usr/lib/sanitized" "$tree/$plugin/.libs/task_resctrl.so"
}

# add_sanitized SUITE: adds the task plugin under ASan and UBSan to the layer. It
# stays loaded to the end, so that a report of leaks can name it.
add_sanitized() {
	with_tree "$1" "$1-sanitized" _add_sanitized CFLAGS="$SANITIZERS" \
		LDFLAGS=-Wl,-z,nodelete
}
