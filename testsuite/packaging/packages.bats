#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tarball, the Debian package, the RPM, and building for another processor.
# It runs in a built tree, in a Debian root.

bats_require_minimum_version 1.5.0
load ../system/lib/check

: "${SLURM_SOURCE:?use tools/test}"

setup_file() {
	make -s dist
	mv slurm-resctrl-*.tar.xz "$BATS_FILE_TMPDIR"
}

setup() {
	tarball=$(echo "$BATS_FILE_TMPDIR"/*.tar.xz)
	release=$(sed -En 's/^\s*Version:\s*//p' "$SLURM_SOURCE/META")
}

enter_tarball() {
	tar -xf "$tarball" -C "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR"/slurm-resctrl-* || return
}

# assert_complete LISTING: of a package's files.
assert_complete() {
	local file

	for file in {task,spank,job_submit,acct_gather_interconnect}_resctrl.so \
		bin/sresctrl sresctrl-{learn,metrics}.timer \
		examples/resctrl.{yaml.example,plugstack.conf} \
		etc/logrotate.d/slurm-resctrl completions/sresctrl \
		bin/sresctrl-mail man8/sresctrl-mail.8 man1/sresctrl.1 man5/resctrl.yaml.5; do
		assert_contains "$1" "/$file" || return
	done
}

@test "the tarball has every file of the checkout" {
	# That list is the test bed's, of what it copied here.
	run -0 comm -23 <(tr '\0' '\n' <"$CHECKOUT_FILES" | sort) \
		<(tar -tf "$tarball" | cut -d/ -f2- | sort)
	assert_equal "$output" ''
}

@test "make distcheck passes" {
	make -s -j"$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
	rm slurm-resctrl-*.tar.xz
}

@test "the .deb is tied to Slurm's release, complete, and free of lintian errors" {
	local next=${release%.*}.$((${release##*.} + 1))

	enter_tarball
	DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage -b --no-sign
	run -0 dpkg-deb --field ../slurm-resctrl_*"+slurm${release}_"*.deb Depends
	assert_contains "$output" "slurm-wlm-basic-plugins (>= $release)"
	assert_contains "$output" "slurm-wlm-basic-plugins (<< $next~)"
	assert_complete "$(dpkg-deb --contents ../slurm-resctrl_*.deb)"
	lintian --allow-root --fail-on error ../*.changes >&3
}

@test "the RPM is tied to Slurm's release, and complete" {
	# Debian's rpm knows of no installed package, and has other directories.
	rpmbuild -tb "$tarball" --nodeps --nocheck --define "_topdir $BATS_TEST_TMPDIR" \
		--define "slurm_source $SLURM_SOURCE" --define "_libdir ${SLURM_PLUGINS%/*}"
	cd "$BATS_TEST_TMPDIR"/RPMS/*
	assert_matches "$(rpm -qp --requires slurm-resctrl-[0-9]*.rpm)" "slurm[^ ]* = $release"
	assert_complete "$(rpm -qpl slurm-resctrl-[0-9]*.rpm)"
}

@test "it cross-compiles for aarch64 without a warning" {
	local root=/cache/aarch64 libraries=/cache/aarch64/usr/lib/aarch64-linux-gnu
	local file

	enter_tarball
	./configure --host=aarch64-linux-gnu --enable-werror \
		--with-slurm-source="$SLURM_SOURCE" --with-slurm="$root/usr" \
		CPPFLAGS="-isystem $root/usr/include" \
		LDFLAGS="-L$libraries -Wl,-rpath-link=$libraries"
	make -s -j"$(nproc)"
	for file in src/plugins/*/*/.libs/*.so src/sresctrl/sresctrl; do
		assert_contains "$(file "$file")" 'ARM aarch64'
	done
}
