# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A Slurm other than Debian's packages: their source grafted, or a built tree.

: "${cache:?}" "${scratch:?}" "${checkout:?}" "${SLURM_PLUGINS:?}"

# For cgroup/v2 and task/affinity.
readonly SLURM_BUILD_PACKAGES=(g++ perl libdbus-1-dev libhwloc-dev libnuma-dev)

_configure_grafted() {
	say "grafting into Debian's Slurm source, and configuring it"
	quietly in_root "$TOOLS_SUITE" /mnt autoreconf
	# In maintainer mode, the Makefiles follow every later graft.
	quietly in_root "$TOOLS_SUITE" /mnt CONFIG_SHELL=/bin/sh ./configure \
		--prefix=/usr --sysconfdir=/etc/slurm --libdir="${SLURM_PLUGINS%/*}" \
		--enable-maintainer-mode --enable-multiple-slurmd --enable-werror \
		--disable-static --disable-debug --disable-slurmrestd CFLAGS=-O0
}

_with_grafted_tree() {
	local tree=$1 action=$2 view=$scratch/roots/$TOOLS_SUITE/mnt

	[[ -e $tree/configured ]] || {
		rm -rf "$tree"
		mkdir -p "${tree%/*}"
		cp -a "$cache/roots/$TOOLS_SUITE$SLURM_SOURCE" "$tree"
	}
	quietly "$checkout/tools/graft" "$tree"
	mount --bind "$tree" "$view"
	[[ -e $tree/configured ]] || _configure_grafted
	touch "$tree/configured"
	quietly in_root "$TOOLS_SUITE" /mnt make --silent am--refresh
	"$action"
	umount "$view"
}

# with_grafted_tree FUNCTION: calls it while /mnt in the tools' root is Debian's
# Slurm source, grafted from this checkout and configured.
with_grafted_tree() {
	local key

	need_slurm_source "$TOOLS_SUITE"
	need_packages "$TOOLS_SUITE" "${SLURM_BUILD_PACKAGES[@]}"
	key=$(tree_key grafted)
	locked "build-$key" _with_grafted_tree "$cache/build/$key" "$1"
}

_install_grafted() {
	say "building Slurm"
	quietly in_root "$TOOLS_SUITE" /mnt make --silent --jobs="$(nproc)" -C src
	quietly in_root "$TOOLS_SUITE" /mnt make --silent --jobs="$(nproc)" -C src \
		install DESTDIR=/scratch/layer
}

# The files of Slurm's own build hide those of Debian's packages.
build_grafted_layer() {
	with_tree "$TOOLS_SUITE" "$TOOLS_SUITE" add_tests_to_layer
	with_grafted_tree _install_grafted
}

# _setting TREE NAME: a variable of its Makefile.
_setting() {
	make --silent --no-print-directory -C "$1" --eval="setting: ; @echo \$($2)" setting
}

# release_of_slurm TREE: as 25.11. Fails unless that is a built Slurm.
release_of_slurm() {
	[[ -x $1/src/slurmd/slurmstepd/slurmstepd && -f $1/config.h && -f $1/META ]] &&
		sed -En 's/^\s*Version:\s*([0-9]+\.[0-9]+).*/\1/p' "$1/META"
}

_stage_slurm() {
	say "installing $2 in the cache"
	quietly make --jobs="$(nproc)" -C "$2" install DESTDIR="$1"
	find "$1" -name '*.la' -delete
}

# _link_in_layer PATH TARGET
_link_in_layer() {
	mkdir -p "$scratch/layer${1%/*}"
	ln -sfT "$2" "$scratch/layer$1"
}

# build_layer_with_slurm TREE: a layer with that built Slurm, and with our tree
# built against it unless it was grafted. Sets slurm_plugins.
build_layer_with_slurm() {
	local tree=$1 key staged prefix sysconfdir program action=add_build_to_layer

	need_on_host make
	prefix=$(_setting "$tree" prefix) sysconfdir=$(_setting "$tree" sysconfdir)
	slurm_plugins=$(_setting "$tree" pkglibdir)
	key=$(find "$tree" -name '*.o' -printf '%p %T@\n' | sort | cksum)
	staged=$cache/slurm/${key%% *}
	cached "$staged" _stage_slurm "$tree"

	mkdir -p "$scratch/layer"
	cp -a "$staged/." "$scratch/layer"
	# Our programs are linked to find libslurm there.
	_link_in_layer "$(inside "$staged")" /
	[[ $sysconfdir == /etc/slurm ]] || _link_in_layer "$sysconfdir" /etc/slurm
	[[ $prefix == /usr ]] || for program in "$staged$prefix"/{bin,sbin}/*; do
		_link_in_layer "/usr${program#"$staged$prefix"}" "${program#"$staged"}"
	done

	[[ ! -e $tree/src/resctrl ]] || action=add_tests_to_layer
	need_slurm_source "$TOOLS_SUITE"
	mount --bind -o ro "$tree" "$scratch/roots/$TOOLS_SUITE/mnt"
	with_tree "$TOOLS_SUITE" "slurm-${key%% *}" "$action" --with-slurm-source=/mnt \
		--with-slurm="$(inside "$staged")$prefix" \
		--with-slurm-plugindir="$slurm_plugins" --with-slurm-sysconfdir=/etc/slurm
}
