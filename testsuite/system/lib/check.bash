# SPDX-License-Identifier: GPL-2.0-or-later
# Assertions that show what they saw, and waiting for a condition.

# Only reached when something is wrong, however busy the host is.
: "${PATIENCE:=300}"

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# not COMMAND...: it fails, but neither by a crash nor for being missing. Unlike
# "! COMMAND", this can fail a test.
not() {
	local status=0

	"$@" || status=$?
	case $status in
	0) return 1 ;;
	126 | 127 | 132 | 134 | 135 | 136 | 139) fail "status $status of: $*" ;;
	esac
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_lacks TEXT PART: there is a text, as there is not after most crashes.
assert_lacks() {
	[[ $1 && $1 != *"$2"* ]] || fail "expected a text without: $2" "got: $1"
}

# assert_omits PART COMMAND...: it succeeds, and prints a text without that.
assert_omits() {
	local text

	text=$("${@:2}") || fail "failed: ${*:2}" || return
	assert_lacks "$text" "$1"
}

# assert_silent COMMAND...: it succeeds, and prints nothing.
assert_silent() {
	local text

	text=$("$@") || fail "failed: $*" || return
	assert_equal "$text" ''
}

# assert_matches TEXT EXTENDED_REGEX: leaves the groups in BASH_REMATCH.
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected a match of: $2" "in: $1"
}

# wait_for COMMAND...: tries it until it succeeds, for PATIENCE seconds.
wait_for() {
	local deadline=$((SECONDS + PATIENCE)) began pause

	until began=${EPOCHREALTIME/./} && "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		# Asking takes the CPU from what is awaited: rest twice as long.
		pause=$((300000 + 2 * (${EPOCHREALTIME/./} - began)))
		((pause < 8000000)) || pause=8000000
		read -rt "${pause::-6}.${pause: -6}" <>/run/never || true
	done
}

# prints TEXT COMMAND...: a condition for wait_for.
prints() {
	[[ $("${@:2}") == "$1" ]]
}
