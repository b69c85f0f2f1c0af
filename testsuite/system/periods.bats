# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl rank and learn on a real slurmdbd, whose jobs' times and figures are
# set in its database.
# shellcheck disable=SC2016 # $ is for jq

load lib/cluster
load lib/faults
load lib/scheduler
load lib/usage

TABLE=/var/spool/learned.jsonl

sql() {
	mariadb --socket=/run/mariadb.socket --skip-column-names slurm_acct_db -e "$1"
}

setup_file() {
	[[ $TESTBED_ACCOUNTING == true && $TESTBED_EMULATED == false ]] ||
		skip "it needs tools/testbed --scheduler-only --accounting"
	write_config <<<"learned_bandwidth: $TABLE"
	set-slurm-conf SchedulerType=sched/backfill SchedulerParameters=bf_interval=1,batch_sched_delay=0
	define_nodes "$TWO_SOCKETS" "$TWO_SOCKETS" "$TWO_SOCKETS"
}

teardown_file() {
	:
}

setup() {
	sql 'delete from testbed_job_table; delete from testbed_step_table'
	MEMBW=$(sacctmgr -nP show tres | sed -n 's/^ic|membw|//p')
	NOW=$EPOCHSECONDS
}

# await_records: Slurm 22.05 can store a short job's end before its start, which
# has its user, name and nodes.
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

# stretch HOURS BYTES: every job has run that long, until an hour ago. Its sruns
# had an hour each from its start, and each moved so many bytes.
stretch() {
	local start=$((NOW - ($1 + 1) * 3600)) end=$((NOW - 3600))

	sql "update testbed_job_table set time_submit=$start, time_eligible=$start,
			time_start=$start, time_end=$end;
		update testbed_step_table set time_start=$start, time_end=$end, tres_usage_in_tot='$MEMBW=0';
		update testbed_step_table set time_start=$start + id_step * 3600,
			time_end=$start + (id_step + 1) * 3600, tres_usage_in_tot='$MEMBW=$2'
			where id_step between 0 and 99"
}

# assert_ranks JOBS BYTES [OPTION...]: not by jq, which rounds large numbers.
assert_ranks() {
	run -0 as alice sresctrl rank --json "${@:3}"
	assert_matches "${output#*\"all\"}" "\"memory_bytes\": $2,[[:space:]]+\"jobs\": $1,"
}

@test "rank and learn have the steps that ended long before their job" {
	finish --array=1-3 --job-name=long --wrap 'srun true; srun true'
	stretch 40 72000000
	assert_ranks 3 432000000 --since=2h
	sresctrl learn --since=2h
	assert_json "$(tail -n 1 "$TABLE")" '.name == "long" and .runs == 3 and .core_bytes_per_second == 1000'
	assert_ranks 0 null --since=30m
}

@test "the sum is exact past 2^53, and where nodes do not divide a step's bytes" {
	finish -N3 --wrap 'srun true; srun true; srun true'
	stretch 3 4000000000000001
	assert_ranks 1 12000000000000003 --since=2h
}

@test "each task, component and run counts once, in the period in which it ended" {
	finish --array=1-20 --wrap 'srun true'
	finish -n1 : -n1 --wrap 'srun --het-group=0,1 true'
	job=$(as alice sbatch --parsable --output=/dev/null --wrap 'srun true; [ $SLURM_RESTART_COUNT ] || exec hold /tmp/first')
	wait_for test -s /tmp/first
	scontrol requeue "$job"
	assert_outcome "$job" 'PENDING 1'
	# slurmd refuses a run that starts in the second in which the last one ended.
	wait_for not prints "$EPOCHSECONDS" date +%s
	assert_runs_again "$job"
	wait_for prints $'REQUEUED\nCOMPLETED' sacct -nPXD -j "$job" -o State
	await_records

	# The jobs' ends lie half an hour apart, and so in many windows.
	sql "update testbed_step_table set tres_usage_in_tot='$MEMBW=0';
		update testbed_step_table set tres_usage_in_tot='$MEMBW=1000' where id_step = 0;
		set @age = 0;
		update testbed_job_table set time_end = $NOW - (@age := @age + 1800) order by time_submit desc, id_job;
		update testbed_job_table set time_submit = time_end - 60, time_start = time_end - 60;
		update testbed_step_table s join testbed_job_table j using (job_db_inx)
			set s.time_start = j.time_start, s.time_end = j.time_end"
	assert_ranks 24 24000
	assert_ranks 1 1000 --since="@$((NOW - 1800))"
	assert_ranks 23 23000 --until="@$((NOW - 1801))"
}

@test "a user gets her answer under a short MaxQueryTimeRange" {
	finish --wrap 'srun true'
	stretch 9 5000
	echo MaxQueryTimeRange=00:04:00 >>/etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
	run ! as alice sacct --starttime=now-5minutes
	assert_contains "$output" 'Too wide'
	assert_ranks 1 5000 --since=3h
	assert_lacks "$output" error
	sed -i /MaxQueryTimeRange/d /etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
}

@test "a job of any name gets its learned need" {
	[[ $TESTBED_SLURM != 22.05 ]] || skip "no job is charged on 22.05"
	local name names=(modèle 模型 $'a"b\'c\\d\ne' $'mod\xe8le\xe6\xa8')

	for name in "${names[@]}"; do
		job=$(as alice sbatch --parsable --output=/dev/null --array=1-3 --job-name="$name" --wrap 'srun true')
	done
	await_records
	wait_for prints 36 sql 'select (select count(*) from testbed_step_table where time_end) +
		(select count(*) from testbed_job_table where time_end)'
	stretch 1 36000000000000
	await_reading 'has the needs of 4 names' sresctrl learn --since=2h
	for name in "${names[@]}"; do
		job=$(as alice sbatch --parsable --hold --job-name="$name" --wrap true)
		assert_equal "$(job_field "$job" TresPerNode)" mem_bw:10000
	done
}

@test "only root and SlurmUser can read the learned table" {
	install -m 644 /dev/null "$TABLE"
	await_reading 'has the needs of' sresctrl learn --since=1h
	assert_equal "$(stat -c '%U %a' "$TABLE")" 'slurm 600'

	run -1 as alice sresctrl learn --since=1h
	assert_contains "$output" 'run this as root or SlurmUser'
	as alice sresctrl learn --since=1h --output=mine
	assert_equal "$(stat -c '%U %a' /home/alice/mine)" 'alice 600'
}
