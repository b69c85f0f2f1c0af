# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl job, rank, learn and sresctrl-mail on the whole life of jobs in a real
# slurmdbd. The steps' figures are set in its database.
# shellcheck disable=SC2016,SC2030,SC2031 # $ is for jq and the jobs; each test sets its own job

load lib/cluster
load lib/faults
load lib/scheduler
load lib/usage

sql() {
	mariadb --socket=/run/mariadb.socket --skip-column-names slurm_acct_db -e "$1"
}

setup_file() {
	[[ $TESTBED_ACCOUNTING == true && $TESTBED_EMULATED == false ]] ||
		skip "it needs tools/testbed --scheduler-only --accounting"
	set-slurm-conf "MailProg=$(command -v sresctrl-mail)" GresTypes=mem_bw \
		AccountingStorageTRES=ic/membw,ic/llc,ic/crowded,ic/saturated,gres/mem_bw
	cluster stop
	rm -rf /var/spool/slurmctld/* /etc/slurm/gres.conf
	sed -i '/^NodeName=/d; /^JobSubmitPlugins=/d' /etc/slurm/slurm.conf
	for node in 1 2; do
		mkdir -p "/var/spool/slurmd/node$node"
		set-slurm-conf "NodeName=node$node NodeHostname=node1 Port=700$node CPUs=8 Gres=mem_bw:9000"
	done
	cluster start
}

teardown_file() {
	:
}

setup() {
	sql 'delete from testbed_job_table; delete from testbed_step_table'
	eval "$(sacctmgr -nP show tres | sed -n 's/^ic|\([a-z]*\)|/\U\1=/p')"
	NOW=$EPOCHSECONDS
}

await_records() {
	wait_for queue_is_empty
	await_accounting "$job"
	wait_for prints 0 sql 'select count(*) from testbed_job_table where not (id_user and time_end)'
}

# finish SBATCH_OPTION...: runs a job of alice's, and sets job.
finish() {
	job=$(as alice sbatch --parsable --output=/dev/null "$@")
	await_records
}

# ran_an_hour: every job and step did, until a minute ago.
ran_an_hour() {
	local times="time_start=$((NOW - 3660)), time_end=$((NOW - 60))"

	sql "update testbed_job_table set $times, time_submit=time_start, time_eligible=time_start;
		update testbed_step_table set $times"
}

# [THROTTLED=MILLISECONDS] give WHERE BYTES [JUDGED CROWDED]: to steps of one node; the times are seconds.
give() {
	local in="$MEMBW=$2" out=''

	(($# < 3)) || in+=",$CROWDED=${4}000,$SATURATED=${4}000" out="$CROWDED=${3}000,$SATURATED=$(($4 * 1000))"
	[[ -z ${THROTTLED-} ]] || out+=",$LLC=$THROTTLED"
	sql "update testbed_step_table s join testbed_job_table j using (job_db_inx)
		set tres_usage_in_tot='$in', tres_usage_out_tot='$out' where $1"
}

# assert_job FILTER [TEXT]
assert_job() {
	assert_json "$(as alice sresctrl job --json "$job")" "$1"
	run -0 as alice sresctrl job "$job"
	assert_fits "$output"
	assert_contains "${output//$'\n'/ }" "${2-Job:}"
}

@test "a verdict needs the time that proves it" {
	finish --wrap true
	ran_an_hour
	give true 1000000000 3600 0
	assert_job '.verdict == "alone" and .memory_complete' '100% of its steps'
	give true 1000000000 3400 0
	assert_job '.verdict == "no_sign" and .memory_complete == false' 'Memory traffic:  >=953.67MiB'
	give true 1000000000 3400 200
	assert_job '.verdict == "unknown"' 'does not show that all the time was judged'
	give true 1000000000 900 400
	assert_job '.verdict == "crowded" and .worst.crowded_percent == 11' '25% of its steps'
	give true 1000000000 0 0
	assert_job '.verdict == "unknown" and .judged_milliseconds == 0'
	give true 1000000000
	assert_job '.verdict == "unknown" and .memory_bytes == 1e9 and .memory_complete' ic/crowded,ic/saturated
}

@test "a suspended job is judged by the time that it ran" {
	finish --wrap true
	ran_an_hour
	sql 'update testbed_job_table set time_suspended=3000; update testbed_step_table set time_suspended=3000'
	give true 600000 600 0
	assert_job '.verdict == "alone" and .seconds == 600 and .bytes_per_second == 1000'
}

@test "a node where nothing ran is unused, and one that lost its figures unknown" {
	local step

	finish -N2 --gres=mem_bw:700 --wrap true
	ran_an_hour
	give true 1000000000 3600 0
	assert_job '.verdict == "alone" and .unused_nodes == 1 and .imbalance == null' '1 node, where no step ran'
	assert_job '.allocated_bytes_per_second == 700e6' '700 MB/s on each node'

	finish -N2 --wrap 'srun true'
	ran_an_hour
	give true 0 0 0
	step="$MEMBW=500,$CROWDED=0,$SATURATED=0"
	sql "update testbed_step_table set tres_usage_in_tot='$step', tres_usage_in_min='$step',
		tres_usage_in_max='$step', tres_usage_in_min_nodeid='$MEMBW=0', tres_usage_in_max_nodeid='$MEMBW=0',
		tres_usage_out_tot='$CROWDED=3600000,$SATURATED=0' where id_step=0"
	assert_job '.verdict == "unknown" and .imbalance == null and .unmeasured_ended_steps == 1' 'too low'
	assert_matches "$(sresctrl report "$job.0")" 'memory traffic +>=500B'
}

@test "a requeued job has every run, and a reused number only its latest job" {
	job=$(as alice sbatch --parsable --output=/dev/null --wrap '[ $SLURM_RESTART_COUNT ] || exec hold /tmp/lives')
	wait_for test -s /tmp/lives
	scontrol requeue "$job"
	assert_outcome "$job" 'PENDING 1'
	wait_for not prints "$EPOCHSECONDS" date +%s
	assert_runs_again "$job"
	wait_for prints $'REQUEUED\nCOMPLETED' sacct -nPXD -j "$job" -o State
	await_records
	sql 'update testbed_job_table set time_submit=time_submit-100, time_start=time_end-100 order by time_submit limit 1;
		update testbed_step_table set time_start=time_end-100 order by time_start limit 1'
	give true 1 1 0
	give 'j.time_end - j.time_start = 100' 100 100 90
	assert_job '.memory_bytes == 101 and .runs == 2 and .jobs == 1 and .cores == 1 and
		.states == ["COMPLETED"]' 'Crowded by others, in 1 of 2 runs'
	assert_json "$(sresctrl report --json "$job")" \
		'[.figures[] | select(.figure == "memory_bytes") | [.run, .total]] == [[1, 100], [2, 1]]'

	sql 'update testbed_job_table set time_submit=time_submit-9000000, time_start=time_start-9000000,
		time_end=time_end-9000000 order by time_submit limit 1'
	assert_job '.memory_bytes == 1 and .runs == 1'
}

@test "a resized job counts once, and teaches nothing" {
	finish -N2 -n2 --wrap 'srun sleep 1; scontrol update jobid=$SLURM_JOB_ID numnodes=1
		. ./slurm_job_${SLURM_JOB_ID}_resize.sh; srun sleep 1'
	give 'id_step = 1' 1000 1 0
	assert_job '.jobs == 1 and .nodes == 2 and .cores == 2 and .memory_complete == false and
		.verdict == "unknown"' 'while a job is resized'
	assert_lacks "$output" 'AccountingStorageTRES=ic/membw'
	assert_json "$(sresctrl rank --since=1h --json)" '.all.jobs == 1'
	assert_contains "$(sresctrl learn --since=1h --output=/tmp/resized)" 'from 0 measured jobs'
}

@test "a job whose steps accounting lacks has still run" {
	finish --wrap true
	sql 'delete from testbed_step_table'
	assert_job '.jobs == 1 and .memory_bytes == null' nosteps
	assert_json "$(sresctrl rank --since=1h --json)" '.all.jobs == 1'
}

@test "if nothing was judged, rank says how a node comes to know its bandwidth" {
	finish --wrap true
	ran_an_hour
	give true 1000
	assert_contains "$(sresctrl rank --since=1h | xargs -d '\n')" 'first idle or drained'
}

@test "sums are right past 2^63 and 2^64 bytes" {
	local each=$((300 * 86400 * 10 ** 9)) shape="nodelist='n[1-1000]', nodes_alloc=1000"

	finish --wrap true
	ran_an_hour
	give true 10000000000000000000
	assert_job '.memory_bytes == 1e19' 8.67EiB
	assert_contains "$(sresctrl rank --since=1h)" 8.67EiB
	sql "update testbed_job_table set $shape; update testbed_step_table set $shape,
		tres_usage_in_tot='$MEMBW=$(printf %u $((each * 1000)))',
		tres_usage_in_min='$MEMBW=$((each - 1024))', tres_usage_in_max='$MEMBW=$((each + 1024))',
		tres_usage_in_min_nodeid='$MEMBW=3', tres_usage_in_max_nodeid='$MEMBW=7'"
	assert_job '.memory_complete and (.memory_bytes / 2.592e19 - 1 | fabs < 1e-9)' 22.48EiB
	assert_contains "$(sresctrl rank --since=1h)" 22.48EiB
	assert_contains "$(sresctrl report "$job")" 22.48EiB
}

@test "a running array takes one sstat, and another cluster's job none" {
	local bin=$BATS_TEST_TMPDIR

	printf '#!/bin/sh\necho "$*" >>%s/calls\nexec %s "$@"\n' "$bin" "$(command -v sstat)" >"$bin/sstat"
	chmod +x "$bin/sstat"
	job=$(as alice sbatch --parsable --output=/dev/null --array=1-3 --wrap 'exec sleep 900')
	wait_for prints 3 sql 'select count(*) from testbed_step_table'
	wait_for prints 3 sql 'select count(*) from testbed_job_table where id_user and time_start'
	assert_json "$(PATH=$bin:$PATH sresctrl job --json -M testbed "$job")" '.jobs == 3'
	[[ ! -e $bin/calls ]]
	assert_json "$(PATH=$bin:$PATH sresctrl job --json "$job")" '.jobs == 3 and .running'
	assert_equal "$(wc -l <"$bin/calls")" 1
	run -1 sresctrl job -M elsewhere "$job"
	run -2 sresctrl job -M all "$job"
	scancel "$job"
	await_records
}

@test "job --neighbors and rank tell who was heavy, and who was hurt" {
	local still hog light victim

	finish -w node1 --job-name=hog --partition=shared --wrap true && hog=$job
	finish -w node1 --job-name=light --wrap true && light=$job
	finish -w node2 --job-name=far --wrap true
	finish -w node1 --job-name=victim --wrap true && victim=$job
	ran_an_hour
	give true 5000 3600 0
	give "id_job = $hog" 900000 3600 0
	give "id_job = $victim" 100 3600 1800
	still=$(as bob sbatch --parsable --output=/dev/null -w node1 --wrap 'exec sleep 900')
	wait_for prints 1 sql "select count(*) from testbed_job_table where id_job = $still and id_user and time_start"
	# slurmdbd finds a node's jobs only from the time at which it knew the node.
	sql "update testbed_job_table set time_start=$NOW - 9000, time_eligible=time_start where id_job = $still;
		update testbed_event_table set time_start=time_start - 10000, time_end=if(time_end, time_end - 10000, 0)"

	assert_json "$(as alice sresctrl job --neighbors --json "$victim")" '.neighbors_node == "node1" and
		[.neighbors[] | [(.job | tonumber), .memory_bytes, .seconds]] == $expected' \
		--argjson expected "[[$hog, 900000, 3600], [$light, 5000, 3600], [$still, null, 3600]]"
	assert_fits "$(as alice sresctrl job --neighbors "$victim")"
	assert_json "$(sresctrl rank --since=1h --by=job --sort=crowded --json)" \
		".groups[0] | .name == \"$victim\" and .user == \"alice\" and .crowded_core_hours == 0.5"
	assert_json "$(sresctrl rank --since=1h --by=name -r shared --json)" '[.groups[].name] == ["hog"]'
	assert_json "$(sresctrl rank --since=1h --by=qos -u alice -A users --json)" \
		'[.groups[] | [.name, .jobs]] == [["normal", 4]]'
	assert_json "$(sresctrl rank --since=1h --user=bob --json)" '.groups == []'
	assert_json "$(sresctrl rank --since=1h --account='no such' --json)" '.groups == []'

	echo PrivateData=jobs >>/etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
	run -0 as alice sresctrl job --neighbors "$victim"
	sed -i /PrivateData/d /etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
	assert_contains "$output" hog
	assert_lacks "$output" bob
	scancel "$still"
	await_records
}

# assert_learns RATE
assert_learns() {
	sresctrl learn --since=2h --output="$BATS_TEST_TMPDIR/table"
	assert_json "$(tail -n 1 "$BATS_TEST_TMPDIR/table")" ".core_bytes_per_second == $1"
}

@test "learn takes only whole runs, and only free ones lower a need" {
	finish --array=1-3 --wrap true
	ran_an_hour
	give true 3600000 1800 0
	assert_learns null
	give true 3600000 3600 0
	assert_learns 1000
	give true 360000 3600 1800
	assert_learns 1000
	give true 7200000 3600 1800
	assert_learns 2000
	give true 360000 3600 0
	assert_learns 2000
	THROTTLED=5000 give true 360000 3600 0
	assert_learns 2000
	THROTTLED=0 give true 360000 3600 0
	assert_learns 100
}

@test "the mail at a job's end has the answer, and is sent without it too" {
	local box=/tmp/mailbox

	install -d -m 777 $box $box/broken
	install -m 755 /dev/stdin $box/mail <<-END
		#!/bin/sh
		{ echo "\$2"; cat; } >$box/.\$3\$\$ && cat $box/.\$3\$\$ >>$box/\$3
	END
	echo "MAIL_PROGRAM=$box/mail" >/etc/default/sresctrl-mail
	finish --mail-type=BEGIN,END --mail-user=first --array=1-2 --job-name=letter --wrap true
	PATIENCE=60 wait_for grep -qs '^State: .* in 2 tasks' $box/first
	assert_contains "$(<$box/first)" "$job of alice, letter"
	assert_equal "$(grep -c '^Slurm Array Summary' $box/first) $(grep -c ^Job: $box/first)" '2 1'

	# sresctrl fails, and no time is spent waiting.
	ln -s /bin/false $box/broken/sresctrl
	ln -s /bin/true $box/broken/sleep
	echo "PATH=$box/broken:\$PATH" >>/etc/default/sresctrl-mail
	finish --mail-type=FAIL --mail-user=second --wrap false
	PATIENCE=60 wait_for test -s $box/second
	assert_matches "$(<$box/second)" $'^Slurm Job_id=[0-9]+ Name=wrap Failed[^\n]*$'
}

@test "a report names the steps of which accounting has no figures" {
	finish --wrap 'srun true; srun true'
	give 'id_step = 0' 500 1 0
	assert_contains "$(sresctrl report "$job")" "Accounting has no figures for $job.batch, $job.1."
	assert_json "$(sresctrl report --json "$job")" ".unmeasured_steps == [\"$job.batch\", \"$job.1\"]"
	assert_json "$(sresctrl report --json "$job.0")" '.unmeasured_steps == []'
}
