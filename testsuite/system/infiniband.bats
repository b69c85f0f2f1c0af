# SPDX-License-Identifier: GPL-2.0-or-later
# A step's share of the fabric, on a Soft-RoCE port.
# shellcheck disable=SC2016,SC2154 # $ is for jq; bats sets stderr

load lib/cluster
load lib/usage

PORT=/sys/class/infiniband/rxe0/ports/1

# The client tries until the server listens.
PINGPONG='ibv_rc_pingpong -g 1 -n 50 >/dev/null &
	until ibv_rc_pingpong -g 1 -n 50 localhost &>/dev/null; do
		kill -0 $! || exit
	done
	wait $! && echo $SLURM_JOB_ID'

setup_file() {
	[[ $TESTBED_INFINIBAND == true ]] || skip "this boot has no --infiniband"
}

accounted() {
	[[ ,$(sacct -nP --noconvert -j "$1" -o TRESUsageOutTot), == *",ic/ib=$2,"* ]]
}

@test "a step reports what the port's own counters moved" {
	local sent received

	[[ -d $PORT/counters ]] || skip "this kernel's Soft-RoCE counts no bytes"
	sent=$(<$PORT/counters/port_xmit_data)
	received=$(<$PORT/counters/port_rcv_data)
	run -0 --separate-stderr as alice srun --quiet --resctrl=report=json bash -c "$PINGPONG"
	sent=$((4 * ($(<$PORT/counters/port_xmit_data) - sent)))
	received=$((4 * ($(<$PORT/counters/port_rcv_data) - received)))

	((sent >= 2 * 50 * 4096))
	assert_json "$stderr" '.infiniband | length == 1 and (.[0] |
		.port == "rxe0:1" and .state == 4 and .shared == false and
		.tx_bytes == $sent and .rx_bytes == $received)' \
		--argjson sent "$sent" --argjson received "$received"
	[[ $TESTBED_ACCOUNTING == false ]] || wait_for accounted "$output.0" "$sent"
}

@test "without counters/, a step reports what hw_counters/ has" {
	local packets

	[[ ! -d $PORT/counters ]] || skip "this kernel's Soft-RoCE has counters/"
	packets=$(<$PORT/hw_counters/sent_pkts)
	run -0 --separate-stderr as alice srun --quiet --resctrl=report=json bash -c "$PINGPONG"
	packets=$(($(<$PORT/hw_counters/sent_pkts) - packets))

	((packets >= 2 * 50))
	assert_json "$stderr" '.infiniband[0] |
		.tx_packets == $packets and .tx_bytes == null' --argjson packets "$packets"
}

@test "a job that comes and goes between two samples makes the port shared" {
	start_job long --resctrl=report
	as bob srun true
	wait_for prints "${JOB[long]}" squeue -h -o %A
	release_job long
	assert_matches "$(unwrapped "$(job_output long)")" \
		'Fabric: +rxe0:1 received .*\(shared with another job\)'
}

@test "the filter keeps a port out of records and metrics" {
	use_config <<<'infiniband: {exclude: ["rxe*:1"]}'
	run -0 --separate-stderr as alice srun --quiet --resctrl=report=json true
	assert_json "$stderr" '.infiniband == []'
	assert_omits rxe0 sresctrl metrics
}
