# SPDX-License-Identifier: GPL-2.0-or-later
# Prometheus alert rules for the output of "sresctrl metrics".
groups:
  - name: slurm-resctrl
    rules:
      - alert: ResctrlCeilingsLost
        expr: slurm_resctrl_ceilings_lost == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot hold its classes' ceilings; run sresctrl health there."
      - alert: ResctrlFault
        expr: slurm_resctrl_fault == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has the fault {{ $labels.code }}; run sresctrl health there."
      - alert: ResctrlFilesDiffer
        expr: count by (job, cluster) (count by (job, cluster, hash) (slurm_resctrl_config_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Nodes have {{ $value }} different versions of resctrl.yaml in force; see the hash of slurm_resctrl_config_info."
      - alert: ResctrlControlGroupsUsedUp
        expr: slurm_resctrl_control_groups >= (slurm_resctrl_control_groups_limit > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no control group left, so new limits are met only in part."
      - alert: ResctrlDomainSaturated
        expr: >-
          rate(slurm_resctrl_memory_domain_saturated_seconds_total[10m]) > 0.9
          or on (instance) rate(slurm_resctrl_domain_saturated_seconds_total[10m]) > 0.9
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ if $labels.domain }}L3 domain {{ $labels.domain }}{{ else }}Memory domain {{ $labels.memory_domain }}{{ end }} of {{ $labels.instance }} is saturated; sresctrl status shows by whom."
      - alert: ResctrlMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?slurm_resctrl.prom"} > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} no longer writes these metrics; see sresctrl-metrics.service."
