# SPDX-License-Identifier: GPL-2.0-or-later
# Judges what a chaos run left in the usage log and in accounting, by the rules of
# doc/usage.md. Prints a line for each broken promise, and one of what it saw.
# Each job of that run has one node. Times are in milliseconds.

def lines: split("\n")[] | select(. != "");
def milliseconds: 1000 * (tonumber? // 0);
def total(f): [f] | add // 0;
def tres($name): (capture("ic/\($name)=(?<value>[0-9]+)").value | tonumber) // 0;
def broken($promise; $what): "BROKEN: promise \($promise): \($what)";

# The parts of time that these {from, to} cover.
def merged:
	reduce sort_by(.from)[] as $next ([];
		if length > 0 and $next.from < .[-1].to
		then .[-1].to |= ([., $next.to] | max)
		else . + [$next | {from, to}] end);
def covered: merged | total(.[] | .to - .from);

# The same for times that were cut to whole seconds.
def covered_at_most: map(.to += 1000) | covered;

def in_order: .crowded <= .saturated and .saturated <= .judged;

# "KIND FROM TO", in seconds. For a kill, KIND is JOB.STEP.
[$faults | lines / " " | {kind: .[0], from: (.[1] | milliseconds), to: (.[2] | milliseconds)}] as $faults |
($faults | map(select(.kind | IN("mount", "lock", "ledger")))) as $node_faults |

# A killed step whose name a later run needs becomes "batch~1".
($records | map(. + {
	name: "\(.job).\(.step | sub("~.*"; ""))", from: (1000 * .start), to: (1000 * .end),
	judged: (.judged_milliseconds // 0), saturated: (.at_limit_milliseconds // 0),
	crowded: (.crowded_milliseconds // 0)
})) as $records |
($records | group_by(.name) | INDEX(.[0].name)) as $records_of_step |
([$ran | lines / " " | select(.[0] == "ran")[1]] | group_by(.) | INDEX(.[0]) | map_values(length)) as $starts |

# Each run of a job, with its steps. The extern step runs no task, but hands over
# what a killed step has not.
(reduce ($sacct | lines / "|" | {
	name: .[0], asked_as: .[1], node: .[2], from: (.[3] | milliseconds),
	to: (.[4] | milliseconds), elapsed: (.[5] | milliseconds),
	crowded: (.[6] | tres("crowded")), saturated: (.[6] | tres("saturated")),
	judged: (.[7] | tres("crowded"))
}) as $row ([];
	if $row.name | contains(".") then .[-1].steps += [$row]
	else . + [$row + {steps: []}] end
) | map(
	.judged = total(.steps[].judged) | .saturated = total(.steps[].saturated) |
	.crowded = total(.steps[].crowded) |
	(.steps | map(select(.name | endswith(".extern") | not) | .to = .from + .elapsed)) as $busy |
	.time = ([([.elapsed, ($busy | covered)] | min), .judged] | max) |
	.launching = ([3000 * ($busy | length), .time / 2] | min)
)) as $runs |
($runs | group_by(.asked_as) | INDEX(.[0].asked_as)) as $runs_of |

# A killed slurmstepd's record is made from the ledger, so it goes with that.
def lost_with_ledger($name):
	any($faults[] | select(.kind == $name); .from as $killed |
		($runs[].steps[] | select(.name == $name and .from <= $killed).from) as $began |
		any($faults[]; .kind == "ledger" and .to >= $began and .from <= $killed + 30000));

def proves_crowded: .crowded > 0 and 10 * .crowded >= .time;
def proves_uncrowded:
	.judged > 0 and 10 * (.crowded + ([.time - .judged - .launching, 0] | max)) < .time;

def proves($verdict):
	total(.[].time) as $time |
	if $verdict == "unknown" then true
	elif $verdict == "crowded" then any(proves_crowded)
	else 100 * total(.[] | select(proves_uncrowded | not).time) <= $time and
		any(proves_uncrowded) and
		($verdict != "at_limit" or any(.saturated > 0 and 10 * .saturated >= .time))
	end;

# slurmd looks every 2 s, and a record's times are whole seconds.
[$records[] | select(. as $step | any($faults[];
	.kind == "mount" and $step.to > .from + 5000 and $step.from + 1000 < .from))] as $unmounted |

(
	$unmounted[] | select(.memory_complete or (.class == "background" and .limits.enforced)) |
	broken(4; "the record of \(.name) does not tell that resctrl was unmounted")
), (
	$records[] | select(.memory_bytes == 0 and .memory_complete and
		$starts[.name] == ($records_of_step[.name] | length)) |
	broken(4; "step \(.name) ran, and its record has a traffic of 0")
), (
	$requeues | lines | (1000 * (.[1:20] + "Z" | fromdate)) as $time |
	select(any($node_faults[]; .from - 1000 <= $time and $time <= .to + 30000) | not) |
	broken(5; "the node was healthy at \(.)")
), (
	$starts | to_entries[] | ($records_of_step[.key] | length) as $count |
	select($count < .value and (lost_with_ledger(.key) | not)) |
	broken(11; "step \(.key) has \($count) records for \(.value) starts")
), (
	$records | group_by([.name, .node, .start])[] | select(length > 1) |
	broken(11; "step \(.[0].name) has \(length) records for one start")
), (
	$records[] | select(in_order | not) |
	broken(11; "the record of \(.name) has \({crowded, saturated, judged})")
), (
	$runs[].steps[] | select(in_order | not) |
	broken(11; "accounting has \({crowded, saturated, judged}) for \(.name)")
), (
	$runs | group_by([.name, .node])[] | .[0] as {$name, $node} | total(.[].judged) as $judged |
	([.[].steps[]] | covered_at_most) as $time | select($judged > $time) |
	broken(11; "job \($name) has \($judged) ms judged on \($node), and ran there for \($time)")
), (
	$answers[] | . as $answer | $runs_of[.job] |
	(
		{crowded: total(.[].crowded), saturated: total(.[].saturated), judged: total(.[].judged)} |
		select(any(to_entries[]; .value != ($answer[.key + "_milliseconds"] // 0))) |
		broken(11; "sresctrl job \($answer.job) differs from accounting's \(.)")
	), (
		select(proves($answer.verdict) | not) |
		broken(11; "job \($answer.job) is \($answer.verdict), by \(map({time, judged, saturated, crowded}))")
	)
), (
	{
		records: ($records | length),
		recovered: ($records | map(select(.recovered)) | length),
		records_of_unmounts: ($unmounted | length),
		judged_seconds: (total($runs[].judged) / 1000 | floor)
	} + ($answers | group_by(.verdict) | INDEX(.[0].verdict) | map_values(length)) |
	to_entries | map("\(.key)=\(.value)") | join(" ")
)
