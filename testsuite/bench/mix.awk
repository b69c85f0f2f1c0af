# SPDX-License-Identifier: GPL-2.0-or-later
# Replays a mix of count jobs on four nodes of two domains. slurmctld places them;
# time and contention are modelled. Prints the mean slowdown and the throughput.

function invent(job,    sizes, draw) {
	split("1 2 4 4 8 8 16", sizes)
	cores[job] = sizes[1 + int(rand() * 7)]
	draw = rand()
	rate[job] = draw < 0.45 ? 0.2 : draw < 0.75 ? 2 : 10
	if (rate[job] * cores[job] > BANDWIDTH)
		rate[job] = BANDWIDTH / cores[job]
	left[job] = work[job] = 1 + 9 * rand()
}

function last_line(command,    line, last) {
	while ((command | getline line) > 0)
		last = line
	close(command)
	return last
}

function account(job, sign,    domain) {
	for (domain = 0; domain < DOMAINS; domain++) {
		demand[domain] += sign * rate[job] * held[job, domain]
		busy[int(domain / 2)] += sign * held[job, domain]
	}
}

function has_room(job,    node) {
	for (node = 0; node < DOMAINS / 2; node++)
		if (busy[node] + cores[job] <= 2 * CORES)
			return 1
	return 0
}

# Only jobs that contention slows declare their need.
function try(job,    words, ranges, ends, last, node, i, cpu) {
	if (!has_room(job))
		return 0
	split(last_line("salloc --no-shell --immediate -c" cores[job] \
		(rate[job] > 1 ? " --resctrl=need_bandwidth=" rate[job] * cores[job] "GB/s" : "") \
		" 2>&1 | grep Granted"), words, " ")
	if (!words[5])
		return 0
	id[job] = words[5]
	split(last_line("scontrol -d show job " id[job] " | grep CPU_IDs"), words, /[ =]+/)
	node = substr(words[3], 5) - 1
	for (i = split(words[5], ranges, ","); i; i--) {
		last = split(ranges[i], ends, "-")
		for (cpu = ends[1] + 0; cpu <= ends[last] + 0; cpu++)
			held[job, 2 * node + int(cpu / CORES)]++
	}
	account(job, 1)
	started[job] = now
	return 1
}

# The first of the queue that fit, among the next twenty.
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

function slowdown(job,    domain, worst) {
	worst = 1
	for (domain = 0; rate[job] > 1 && domain < DOMAINS; domain++)
		if (held[job, domain] && demand[domain] / BANDWIDTH > worst)
			worst = demand[domain] / BANDWIDTH
	return worst
}

function end_next_job(    job, first, span) {
	for (job in started)
		if (!first || left[job] * slowdown(job) < span)
			span = left[first = job] * slowdown(job)
	for (job in started) {
		left[job] -= span / slowdown(job)
		done += cores[job] * span / slowdown(job)
	}
	now += span
	slowdowns += (now - started[first]) / work[first]
	system("scancel " id[first] "; while squeue -h -t completing -j " id[first] " | grep -q .; do :; done")
	account(first, -1)
	delete started[first]
}

BEGIN {
	DOMAINS = 8; CORES = 32; BANDWIDTH = 100; WINDOW = 20
	srand(seed)
	for (ended = 0; ended < count; ended++) {
		start_jobs()
		end_next_job()
	}
	print slowdowns / count, done / now
}
