#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tarball, the Debian package, the RPM, and building for another processor.
# It runs in a built tree, in a Debian root.

bats_require_minimum_version 1.5.0
load ../system/lib/check
load slurm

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

# assert_beside_slurms LISTING PLUGIN_DIRECTORY: no file has the path of one of
# Slurm 26.11's.
assert_beside_slurms() {
	assert_complete "$1"
	assert_contains "$1" "$2/resctrl/task_resctrl.so"
	assert_contains "$1" "$2/spank_resctrl.so"
	assert_contains "$1" man5/resctrl.yaml.5sres
	assert_lacks "$1" "$2/task_resctrl.so"
	assert_lacks "$1" man5/resctrl.yaml.5.gz
}

# systemd_calls SCRIPT ARG...: what a package's script would ask of a running
# systemd.
systemd_calls() {
	sed -E 's,/run/systemd/system,/,; s/deb-systemd-helper|systemctl/true/
		s/deb-systemd-invoke ([^>]*)>\S*/echo \1/' "$1" | sh -s "${@:2}"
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

@test "the .deb installs beside Slurm's task/resctrl, and an upgrade leaves the timers running" {
	copy_slurm_as_26_11 "$BATS_TEST_TMPDIR/slurm"
	enter_tarball
	SLURM_SOURCE=$BATS_TEST_TMPDIR/slurm DEB_BUILD_OPTIONS='nocheck noopt' \
		dpkg-buildpackage -b --no-sign
	assert_beside_slurms "$(dpkg-deb --contents ../slurm-resctrl_*.deb)" "$SLURM_PLUGINS"

	dpkg-deb --control ../slurm-resctrl_*.deb control
	[[ ! -e control/preinst ]]
	assert_silent systemd_calls control/prerm upgrade 0.1.0
	assert_equal "$(systemd_calls control/postinst configure 0.1.0)" \
		'restart sresctrl-learn.timer sresctrl-metrics.timer'
	assert_matches "$(systemd_calls control/prerm remove)" 'stop .*sresctrl-metrics.timer'
}

@test "the RPM is tied to Slurm's release, and complete" {
	# Debian's rpm knows of no installed package, and has other directories.
	rpmbuild -tb "$tarball" --nodeps --nocheck --define "_topdir $BATS_TEST_TMPDIR" \
		--define "slurm_source $SLURM_SOURCE" --define "_libdir ${SLURM_PLUGINS%/*}"
	cd "$BATS_TEST_TMPDIR"/RPMS/*
	assert_matches "$(rpm -qp --requires slurm-resctrl-[0-9]*.rpm)" "slurm[^ ]* = $release"
	assert_complete "$(rpm -qpl slurm-resctrl-[0-9]*.rpm)"
}

@test "under another prefix the RPM has its units where systemd looks, and installs beside Slurm's task/resctrl" {
	local prefix=$BATS_TEST_TMPDIR/opt package listing

	copy_slurm_as_26_11 "$BATS_TEST_TMPDIR/slurm"
	mkdir -p "$prefix"/{include,lib64}
	ln -s /usr/include/slurm "$prefix/include"
	ln -s "${SLURM_PLUGINS%/*}/libslurm.so" "$prefix/lib64"
	rpmbuild -tb "$tarball" --nodeps --nocheck --define "_topdir $BATS_TEST_TMPDIR" \
		--define "slurm_source $BATS_TEST_TMPDIR/slurm" --define 'optflags -O0' \
		--define "_prefix $prefix" --define "_libdir $prefix/lib64" \
		--define "_sysconfdir $prefix/etc"
	package=$(echo "$BATS_TEST_TMPDIR"/RPMS/*/slurm-resctrl-[0-9]*.rpm)
	listing=$(rpm -qpl "$package")
	assert_beside_slurms "$listing" "$prefix/lib64/slurm"
	assert_equal "$(grep -cE '^(/usr)?/lib/systemd/system/|^/etc/logrotate.d/' <<<"$listing")" 5
	assert_equal "$(rpm2archive -n - <"$package" | tar -xO --wildcards '*-learn.service' | grep ^Exec)" \
		"ExecStart=$prefix/bin/sresctrl learn"
	# So nothing can stop a timer at an upgrade.
	assert_silent rpm -qp --scripts "$package"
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
