# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples are valid.

load lib/cluster

@test "every resctrl.yaml in the manual passes sresctrl check" {
	local dir=$BATS_TEST_TMPDIR file count=0

	awk -v dir="$dir" '
		/^```$/ { out = "" }
		out { print >out }
		/^```yaml$/ { out = dir "/" ++count ".yaml" }' README.md doc/*.md
	sed -n '/^\.SH EXAMPLE/,/^\.EE/{/^\./d; s/\\-/-/g; p}' \
		doc/man/resctrl.yaml.5 >"$dir/man.yaml"
	for file in "$dir"/*.yaml etc/resctrl.yaml.example; do
		[[ -s $file ]]
		sresctrl check "$file" >"$dir/said" 2>&1 ||
			fail "$(<"$dir/said")" "$(<"$file")"
		count=$((count + 1))
	done
	((count >= 8))
}
