# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The checks of testsuite/packaging, and a guest that gets us as a site would.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

readonly DEB_PACKAGES=(build-essential debhelper pkgconf slurm-wlm-basic-plugins)

# _run_bats FILE: in the built tree.
_run_bats() {
	quietly run_make "$TOOLS_SUITE"
	in_root "$TOOLS_SUITE" /src SLURM_SOURCE="$SLURM_SOURCE" GRAFTED=/mnt \
		SLURM_PLUGINS="$SLURM_PLUGINS" CHECKOUT_FILES=/scratch/checkout-files \
		bats --tap --timing --print-output-on-failure ${filter:+--filter "$filter"} \
		"testsuite/packaging/$1"
}

_check_build() {
	_run_bats build.bats
}

_check_build_in_tree() {
	with_tree "$TOOLS_SUITE" packaging _check_build
}

_check_packages() {
	cp "$2/../files" "$scratch/checkout-files"
	_run_bats packages.bats
}

run_build() {
	need_packages "$TOOLS_SUITE" bats
	with_grafted_tree _check_build_in_tree
}

_fetch_arm_libraries() {
	local apt=(-o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o "Dir::State::Lists=$(inside "$1")/lists" -o Dir::State::status=/dev/null
		-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=) package

	say "fetching libraries for aarch64"
	mkdir -p "$1/lists/partial"
	quietly apt_get "$TOOLS_SUITE" / "${apt[@]}" update
	quietly apt_get "$TOOLS_SUITE" "$(inside "$1")" "${apt[@]}" download \
		lib{mount,blkid,smartcols}{1,-dev} libyaml{-0-2,-dev} libjson-c{5,-dev} \
		libselinux1 libpcre2-8-0 libslurm-dev libslurm42t64
	for package in "$1"/*.deb; do
		dpkg-deb --extract "$package" "$1"
	done
	rm -r "$1"/lists "$1"/*.deb
}

run_packages() {
	need_packages "$TOOLS_SUITE" bats "${DEB_PACKAGES[@]}" lintian rpm file \
		gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	cached "$cache/aarch64" _fetch_arm_libraries
	with_tree "$TOOLS_SUITE" packages _check_packages
}

_add_packages_to_layer() {
	local suite=$1 tree=$2

	say "making the tarball, and building from it and from a clone"
	mkdir -p "$scratch/layer/src/testsuite"
	cp -a "$checkout"/testsuite/{system,testbed} "$scratch/layer/src/testsuite"
	quietly run_make "$suite"
	quietly run_make "$suite" -C testsuite/system/programs workload
	cp {"$tree","$scratch/layer/src"}/testsuite/system/programs/workload
	quietly git -c safe.directory='*' clone "file://$checkout" "$scratch/clone"
	quietly run_make "$suite" dist
	mv "$tree"/slurm-resctrl-*.tar.xz "$scratch/tarball.tar.xz"
	quietly in_root "$suite" /scratch SLURM_SOURCE="$SLURM_SOURCE" \
		/src/testsuite/packaging/build-three-ways /scratch/layer/var/lib/packages
}

# build_packaged_layer SUITE GUEST_ROOT: nothing of ours is installed, and of our
# tree the guest has only the tests. /var/lib/packages holds what there is to
# install, with what the .deb depends on and that root lacks.
build_packaged_layer() {
	local packages=/scratch/layer/var/lib/packages

	need_on_host git
	need_packages "$1" "${DEB_PACKAGES[@]}"
	with_tree "$1" "$1" _add_packages_to_layer
	quietly apt_get "$2" / install --download-only \
		-o "Dir::Cache::archives=$packages" "$packages/slurm-resctrl.deb"
}
