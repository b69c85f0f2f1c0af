# SPDX-License-Identifier: GPL-2.0-or-later
# For "promtool test rules": one node that has the cause of every alert, and two
# whose memory is saturated. Each is alerted once. Of two clusters, one has a node
# without resctrl.yaml.
rule_files: [../../etc/slurm-resctrl.alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'slurm_resctrl_ceilings_lost', values: 1x120}
      - {series: 'slurm_resctrl_fault{code="unmounted"}', values: 1x120}
      - {series: 'slurm_resctrl_control_groups', values: 14x120}
      - {series: 'slurm_resctrl_control_groups_limit', values: 14x120}
      - {series: 'slurm_resctrl_domain_saturated_seconds_total{domain="0"}', values: 0+58x120}
      - {series: 'slurm_resctrl_domain_saturated_seconds_total{domain="1"}', values: 0+30x120}
      - {series: 'slurm_resctrl_memory_domain_saturated_seconds_total{instance="b",memory_domain="0"}', values: 0+58x120}
      - {series: 'slurm_resctrl_domain_saturated_seconds_total{instance="b",domain="0"}', values: 0+58x120}
      - {series: 'slurm_resctrl_memory_domain_saturated_seconds_total{instance="c",memory_domain="0"}', values: 0+58x120}
      - {series: 'slurm_resctrl_config_info{cluster="x",node="a",hash="1"}', values: 1x120}
      - {series: 'slurm_resctrl_config_info{cluster="x",node="b"}', values: 1x120}
      - {series: 'slurm_resctrl_config_info{cluster="y",node="c",hash="2"}', values: 1x120}
      - {series: 'slurm_resctrl_config_info{cluster="y",node="d",hash="2"}', values: 1x120}
      - {series: 'node_textfile_mtime_seconds{file="/some/slurm_resctrl.prom"}', values: 0x120}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 4m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 100m
        exp_samples:
          - {labels: '{alertname="ResctrlCeilingsLost"}', value: 1}
          - {labels: '{alertname="ResctrlControlGroupsUsedUp"}', value: 1}
          - {labels: '{alertname="ResctrlDomainSaturated"}', value: 3}
          - {labels: '{alertname="ResctrlFault"}', value: 1}
          - {labels: '{alertname="ResctrlFilesDiffer"}', value: 1}
          - {labels: '{alertname="ResctrlMetricsStale"}', value: 1}
