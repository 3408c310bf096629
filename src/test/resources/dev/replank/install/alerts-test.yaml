rule_files: [rules.yaml]
tests:
  - name: a halt fires once for two replicas, and ends with a resume
    interval: 1m
    input_series:
      - {series: 'replank_upgrade_phase{upgrade="up",phase="halted",pod="a",instance="a"}', values: 1x9 stale}
      - {series: 'replank_upgrade_phase{upgrade="up",phase="halted",pod="b",instance="b"}', values: 1x9 stale}
      - {series: 'replank_upgrade_phase{upgrade="other",phase="paused",pod="a",instance="a"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReplankUpgradeHalted, exp_alerts: []}
      - eval_time: 6m
        alertname: ReplankUpgradeHalted
        exp_alerts:
          - exp_labels: {upgrade: up, phase: halted, severity: warning}
            exp_annotations:
              summary: Upgrade up is halted.
              description: Nodes may be left cordoned. replank status gives the cause and the next command.
      - {eval_time: 11m, alertname: ReplankUpgradeHalted, exp_alerts: []}
  - name: an overdue pod fires only if the operator cannot settle it
    interval: 1m
    input_series:
      - {series: 'replank_pods_overdue{pod="a",instance="a"}', values: 1x10 0x8 2x20}
      - {series: 'replank_pods_overdue{pod="b",instance="b"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: ReplankReleasedPodOverdue, exp_alerts: []}
      - {eval_time: 19m, alertname: ReplankReleasedPodOverdue, exp_alerts: []}
      - eval_time: 36m
        alertname: ReplankReleasedPodOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Released pods are past their deadline (2).
              description: No ReplicaSet controls them, so a rollout leaves them running. replank repair shows and settles them.
