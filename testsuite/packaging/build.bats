#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The structure of the source, the plugins' exports and hooks, grafting and
# completion. It runs in a built tree, in a Debian root. $GRAFTED is that
# Debian's Slurm source, grafted and configured.

bats_require_minimum_version 1.5.0
load ../system/lib/check
load slurm

: "${SLURM_SOURCE:?use tools/test}" "${GRAFTED:?}"
PATH=$BATS_TEST_DIRNAME:$PWD/src/sresctrl:$PATH

# Enough of Slurm's source for tools/graft, in $tree.
copy_slurm() {
	tree=$BATS_TEST_TMPDIR/slurm
	mkdir "$tree"
	env -C "$SLURM_SOURCE" cp --parents META configure.ac Makefile.am \
		{src,src/plugins/task,testsuite,doc/man/man{1,5,8}}/Makefile.am "$tree"
}

snapshot() {
	find "$tree" -type f -printf '%p %s %T@\n' | sort
}

# refuses_change KIND FILE SED_SCRIPT MESSAGE: our plugin of that kind does not
# build against $slurm while its src/FILE is changed.
refuses_change() {
	local file=$slurm/src/$2 directory=src/plugins/$1/resctrl

	sed -E "$3" "$SLURM_SOURCE/src/$2" >"$file"
	rm -f "$directory/hooks.checked"
	run -2 env LC_ALL=C make -s -C "$directory" SRES_SLURM_SOURCE="$slurm"
	assert_contains "$output" "$4"
	cp "$SLURM_SOURCE/src/$2" "$file"
}

@test "includes point one way, and src/resctrl has no Slurm header" {
	check-includes .
}

@test "the check of includes finds each kind of wrong one" {
	cd "$BATS_TEST_TMPDIR"
	mkdir -p src/resctrl/{kernel,state} src/sresctrl src/plugins/task/resctrl
	printf '#include %s\n' '<stdio.h>' '"src/resctrl/util/text.h"' \
		'"src/resctrl/plan/plan.h"' '<slurm/slurm.h>' '"claim.h"' \
		>src/resctrl/kernel/a.c
	echo '#include "src/resctrl/cpufreq/cpufreq.h"' |
		tee src/resctrl/state/b.h src/plugins/task/resctrl/{cpufreq,stepd}.c
	echo '#include "src/common/log.h"' >src/sresctrl/c.c
	run -1 check-includes .
	assert_equal "$(cut -d: -f1,2 <<<"${output//src\//}" | sort | xargs)" \
		"$(echo plugins/task/resctrl/stepd.c:1 resctrl/kernel/a.c:{3,4,5} resctrl/state/b.h:1 sresctrl/c.c:1)"
}

@test "each plugin exports what Slurm looks up, and no more" {
	local plugins=(src/plugins/*/*/.libs/*.so)

	assert_equal "${#plugins[@]}" 4
	check-exports "$SLURM_SOURCE" "${plugins[@]}"
}

@test "the check of exports finds a symbol too many, and one too few" {
	cd "$BATS_TEST_TMPDIR"
	echo 'int task_p_add_pid, sres_leak;' | gcc -shared -xc -o task_resctrl.so -
	run -1 check-exports "$SLURM_SOURCE" task_resctrl.so
	assert_contains "$output" 'exports needlessly sres_leak'
	assert_contains "$output" 'lacks task_p_pre_launch'
	assert_lacks "$output" task_p_add_pid
}

@test "a change to any hook in Slurm's source fails the build" {
	local slurm=$BATS_TEST_TMPDIR/slurm kind member prefix count=0

	copy_slurm_headers "$slurm"
	for kind in task job_submit acct_gather_interconnect; do
		prefix=${kind}_p_
		[[ $kind != job_submit ]] || prefix=job_
		while read -r member; do
			refuses_change "$kind" "interfaces/$kind.c" \
				"s/(int|void)(\s+\(\*$member\))/long\2/" \
				"conflicting types for '$prefix$member'"
			count=$((count + 1))
		done < <(sed -En 's/^\s(int|void)\s+\(\*(\w+)\).*/\2/p' "$slurm/src/interfaces/$kind.c")
	done
	assert_equal "$count" 15
	refuses_change task interfaces/task.c 's/uint32_t global_tid\);/uint64_t global_tid);/' \
		"conflicting types for 'task_p_pre_launch_priv'"
	refuses_change job_submit common/plugin.c 's/\(\*init\)\(void\)/(*init)(int)/' \
		"conflicting types for 'init'"
	refuses_change task common/plugin.c 's/void \(\*fini\)/int (*fini)/' \
		"conflicting types for 'fini'"
}

@test "so does a new hook, or a loader that cannot be read" {
	local slurm=$BATS_TEST_TMPDIR/slurm

	copy_slurm_headers "$slurm"
	refuses_change task interfaces/task.c \
		's/.*\(\*add_pid\).*/&\nint (*new)(void); \/* (*x); *\//; s/"task_p_add_pid",/&\n"task_p_new",/' \
		"'task_p_new' undeclared"
	refuses_change task interfaces/task.c '/"task_p_add_pid"/d' 'do not pair up'
	refuses_change job_submit interfaces/job_submit.c '/"job_modify"/d' 'looks up job_modify'
}

@test "so does a change to SPANK's hooks, or to its option's callback" {
	local header=$BATS_TEST_TMPDIR/slurm/spank.h type

	mkdir "${header%/*}"
	for type in spank_f spank_opt_cb_f; do
		sed -E "/^typedef/s/$type\) *\(/&long, /" "$SLURM_SOURCE/slurm/spank.h" >"$header"
		run -2 env LC_ALL=C make -s -C src/plugins/spank/resctrl -W spank_resctrl.c \
			CPPFLAGS="-I$BATS_TEST_TMPDIR" CFLAGS=-Wno-error
		assert_matches "$output" "error: (conflicting types for 'slurm_spank_|.*incompatible pointer type)"
	done
}

@test "configure finds 26.11's hooks, allocator and task/resctrl without its version number" {
	local slurm=$BATS_TEST_TMPDIR/slurm copy=$BATS_TEST_TMPDIR/copy

	copy_slurm_as_26_11 "$slurm"
	mkdir "$copy"
	tar -c --exclude={'*.o','*.lo','*.a',.libs,.deps,config.status} . | tar -x -C "$copy"
	cd "$copy"
	./configure -q --enable-werror --with-slurm-source="$slurm" CFLAGS=-O0
	make -s -C src/plugins/job_submit/resctrl hooks.checked partitions.lo
	assert_contains "$(<src/plugins/job_submit/resctrl/hooks.checked)" 'job_submit(slurm_msg_t'
	assert_contains "$(nm src/plugins/job_submit/resctrl/.libs/partitions.o)" slurm_xfree_ptr

	make -s install-data-am DESTDIR="$copy/root" prefix=/opt/site
	assert_equal "$(ls root/opt/site/share/man/man5)" resctrl.yaml.5sres
	assert_equal "$(grep -h ^ExecStart root/opt/site/lib/systemd/system/* | cut -d' ' -f1 | uniq)" \
		ExecStart=/opt/site/bin/sresctrl
	assert_equal "$(make -s --eval="where: ; @echo \$(srestaskplugindir)" where)" \
		"$SLURM_PLUGINS/resctrl"
}

@test "Slurm's own build makes and installs our directories" {
	local directory file root=$BATS_TEST_TMPDIR/root directories

	read -ra directories < <(sed -n 's/^SUBDIRS += resctrl /resctrl /p' "$GRAFTED/src/Makefile.am")
	# Debian's libslurm is of the same source, and saves building it.
	for directory in "${directories[@]/#/src/}" doc/man/man{1,5,8}; do
		make -s -j"$(nproc)" -C "$GRAFTED/$directory" install \
			DESTDIR="$root" SRES_SLURM_LIBS=-lslurm >/dev/null
	done
	rm "$GRAFTED/src/sresctrl/sresctrl" # so that a full build links its own
	make -s -C "$GRAFTED" install-data-am DESTDIR="$root"

	check-exports "$GRAFTED" \
		"$root$SLURM_PLUGINS"/{task,spank,job_submit,acct_gather_interconnect}_resctrl.so
	assert_equal "$("$root/usr/bin/sresctrl" --version)" "$(sresctrl --version)"
	for file in doc/man/*.[158]; do
		cmp "$file" "$root/usr/share/man/man${file##*.}/${file##*/}"
	done
	cmp etc/resctrl.yaml.example "$root"/usr/share/doc/*/examples/resctrl.yaml.example
}

@test "a second graft changes nothing, but for sources that are gone" {
	copy_slurm
	tools/graft "$tree"
	before=$(snapshot)
	touch "$tree/src/resctrl/util/gone.c"
	tools/graft "$tree"
	assert_equal "$(snapshot)" "$before"
}

@test "Slurm's own task/resctrl is replaced only when asked, and is kept" {
	local plugin=src/plugins/task/resctrl

	copy_slurm
	mkdir "$tree/$plugin"
	echo theirs >"$tree/$plugin/resctrl_fs.c"
	echo 'SUBDIRS += resctrl' >>"$tree/$plugin/../Makefile.am"
	echo 'man5_MANS += resctrl.yaml.5' >>"$tree/doc/man/man5/Makefile.am"
	sed -i "\|src/plugins/task/cgroup/Makefile|a $plugin/Makefile" "$tree/configure.ac"
	before=$(snapshot)
	run -1 tools/graft "$tree"
	assert_contains "$output" --replace
	assert_equal "$(snapshot)" "$before"

	tools/graft --replace "$tree"
	tools/graft "$tree"
	assert_equal "$(<"$tree/$plugin.replaced/resctrl_fs.c")" theirs
	[[ -e $tree/$plugin/compat.h && ! -e $tree/$plugin/resctrl_fs.c ]]
	assert_equal "$(grep -c "$plugin/Makefile" "$tree/configure.ac")" 1
	assert_equal "$(grep -c resctrl.yaml.5 "$tree/doc/man/man5/Makefile.am")" 1
	assert_lacks "$(<"$tree/src/plugins/task/Makefile.am")" resctrl
}

@test "graft leaves alone what is not Slurm, or not ours" {
	run -2 tools/graft
	run -1 tools/graft "$BATS_TEST_TMPDIR"
	assert_contains "$output" 'is not a Slurm source tree'
	copy_slurm
	mkdir "$tree/testsuite/unit"
	before=$(snapshot)
	run -1 tools/graft --replace "$tree"
	assert_contains "$output" 'testsuite/unit of its own'
	assert_equal "$(snapshot)" "$before"
}

# completions WORD...: for the last word.
completions() {
	COMP_WORDS=(sresctrl "$@") COMP_CWORD=$#
	_sresctrl sresctrl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

@test "bash completes commands and their options" {
	# shellcheck source=etc/sresctrl.bash
	source etc/sresctrl.bash
	assert_equal "$(completions st)" status
	assert_equal "$(completions info --j)" --json
	assert_equal "$(completions info --root = '')" ''
	assert_equal "$(completions bench p)" pipe
	assert_equal "$(completions bench pipe --l)" --loop
	assert_equal "$(completions nonsense --)" ''
}
