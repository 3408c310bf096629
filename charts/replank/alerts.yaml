# Every replica reports the same, so each rule drops the labels that tell replicas apart.
# --gate-alerts ignores these alerts by their names, so that they cannot keep a run from being resumed.
groups:
  - name: replank
    rules:
      - alert: ReplankUpgradeHalted
        expr: max without (instance, pod) (replank_upgrade_phase{phase="halted"}) == 1
        # An operator that is evicted halts its run for a moment, until the next replica carries on.
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Upgrade {{ $labels.upgrade }} is halted.
          description: Nodes may be left cordoned. replank status gives the cause and the next command.
      - alert: ReplankReleasedPodOverdue
        expr: max without (instance, pod) (replank_pods_overdue) > 0
        # The operator first tries to settle such a pod itself.
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Released pods are past their deadline ({{ $value }}).
          description: No ReplicaSet controls them, so a rollout leaves them running. replank repair shows and settles them.
