# SPDX-License-Identifier: GPL-2.0-or-later
# Replays count jobs of the mix "small" or "wide", on nodes of two sockets that offer so many
# GB/s (0 for no limit). slurmctld places the jobs; time and contention are modelled. Prints
# the mean slowdown and the throughput. With list=1 it only prints the jobs.
# Run it with mawk: under gawk, which MariaDB makes the awk, a seed gives other jobs.

function one_of(words,    all) {
	return all[1 + int(rand() * split(words, all))]
}

# In the wide mix, each of the three shapes has about a third of the core-hours.
function invent(job,    draw) {
	nodes[job] = 1
	draw = mix == "small" ? 1 : rand()
	if (draw < 0.11) {
		nodes[job] = one_of("2 3 4")
		shape[job] = "-N" nodes[job] " --ntasks-per-node=" (cores[job] = one_of("16 32 48"))
	} else if (draw < 0.5) {
		shape[job] = "-n" (cores[job] = one_of("8 16 32 48"))
	} else {
		shape[job] = "-c" (cores[job] = one_of(mix == "small" ? "1 2 4 4 8 8 16" : "4 8 16 16 32 48"))
	}
	draw = rand()
	rate[job] = draw < 0.45 ? 0.2 : draw < 0.75 ? 2 : 10
	if (rate[job] * cores[job] > BANDWIDTH)
		rate[job] = BANDWIDTH / cores[job]
	left[job] = work[job] = 1 + 9 * rand()
	# Only jobs that contention slows declare their need.
	need[job] = rate[job] > 1 ? rate[job] * cores[job] : 0
	shape[job] = shape[job] " --resctrl=need_bandwidth=" (need[job] ? need[job] "GB/s" : 0)
}

function account(job, sign,    socket, node) {
	for (socket = 0; socket < 2 * NODES; socket++) {
		demand[socket] += sign * rate[job] * held[job, socket]
		busy[int(socket / 2)] += sign * held[job, socket]
	}
	for (node = 0; node < NODES; node++)
		if (held[job, 2 * node] + held[job, 2 * node + 1])
			charged[node] += sign * need[job]
}

# It spares slurmctld the jobs that cannot fit.
function has_room(job,    node, free, all_free, fitting) {
	for (node = 0; node < NODES; node++) {
		if (offered && charged[node] + need[job] > offered + 0.01)
			continue
		all_free += free = 2 * CORES - busy[node]
		fitting += free >= cores[job]
	}
	return shape[job] ~ /^-n/ ? all_free >= cores[job] : fitting >= nodes[job]
}

# expand("1-3,7", numbers)
function expand(text, numbers,    ranges, ends, last, i, number) {
	split("", numbers)
	for (i = split(text, ranges, ","); i; i--) {
		last = split(ranges[i], ends, "-")
		for (number = ends[1] + 0; number <= ends[last] + 0; number++)
			numbers[number]
	}
}

function read_placement(job,    command, line, words, on, cpus, node, cpu) {
	command = "exec scontrol -d show job " id[job]
	while ((command | getline line) > 0) {
		if (line !~ /CPU_IDs/)
			continue
		split(line, words, /[ =]+/)
		gsub(/[^-0-9,]/, "", words[3])
		expand(words[3], on)
		expand(words[5], cpus)
		for (node in on)
			for (cpu in cpus)
				held[job, 2 * (node - 1) + int(cpu / CORES)]++
	}
	close(command)
}

function try(job,    command, line, words) {
	if (!has_room(job))
		return 0
	command = "exec salloc --no-shell --immediate " shape[job] " 2>&1"
	while ((command | getline line) > 0)
		if (line ~ /Granted/ && split(line, words, " "))
			id[job] = words[5]
	close(command)
	if (!id[job])
		return 0
	read_placement(job)
	account(job, 1)
	started[job] = now
	return 1
}

# The first of the queue that fit, among the next WINDOW.
function start_jobs(    i, j) {
	for (i = 1; i <= WINDOW; i++) {
		if (!(i in queue))
			invent(queue[i] = ++invented)
		if (!try(queue[i]))
			continue
		for (j = i--; (j + 1) in queue; j++)
			queue[j] = queue[j + 1]
		delete queue[j]
	}
}

# A job goes at the pace of its busiest socket.
function slowdown(job,    socket, worst) {
	worst = 1
	for (socket = 0; need[job] && socket < 2 * NODES; socket++)
		if (held[job, socket] && demand[socket] / BANDWIDTH > worst)
			worst = demand[socket] / BANDWIDTH
	return worst
}

function end_next_job(    job, first, span) {
	for (job in started)
		if (!first || left[job] * slowdown(job) < span)
			span = left[first = job] * slowdown(job)
	for (job in started) {
		left[job] -= span / slowdown(job)
		done += nodes[job] * cores[job] * span / slowdown(job)
	}
	now += span
	slowdowns += (now - started[first]) / work[first]
	system("scancel " id[first] "; while [ \"$(squeue -h -t completing -j " id[first] ")\" ]; do :; done")
	account(first, -1)
	delete started[first]
}

BEGIN {
	if (mix == "small") {
		NODES = 4; CORES = 32; BANDWIDTH = 100; WINDOW = 20
	} else {
		NODES = 6; CORES = 96; BANDWIDTH = 360; WINDOW = 4
	}
	srand(seed)
	for (ended = 0; ended < count; ended++) {
		if (list) {
			invent(ended)
			print int(work[ended] + 0.5), (rate[ended] > 2 ? "heavy" : "light"), shape[ended]
			continue
		}
		start_jobs()
		end_next_job()
	}
	if (!list)
		print slowdowns / count, done / now
}
