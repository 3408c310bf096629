# The chart's values in the lab. The scenario raises replicas once it has relaxed the probes.
image: {pullPolicy: Never}
replicas: 0
guard: {enabled: true}
# The API server checks this object. The guests' network does not enforce it.
networkPolicy: {enabled: true}
nodeSelector: {example.com/pool: edge}
tolerations: [{key: edge, operator: Exists}]
# Under emulation, the optimising compiler costs more than it saves.
env: [{name: JAVA_TOOL_OPTIONS, value: "-XX:TieredStopAtLevel=1"}]
hooks:
  scripts:
    upgrade-node: |
      #!/bin/bash
      exec 3<>/dev/tcp/192.0.2.1/8081
      echo "$REPLANK_NODE" >&3
      grep rebooting <&3
