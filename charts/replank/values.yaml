# docs/install.md explains each value.

image:
  # No image is published. Build one, and name it here.
  repository: replank
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Who makes machines, as for `replank upgrade --platform`. Empty means the hooks.
platform: ""

# info, or debug to log each API and platform call.
logLevel: info

hooks:
  # Scripts by hook name, such as add-node and remove-node.
  scripts: {}
  # Or a ConfigMap of yours in the release's namespace, with one key for each hook.
  existingConfigMap: ""

guard:
  # Makes anyone's drain start-first. With no hooks and no platform, the pods only guard.
  enabled: false
  holdTimeout: 10m
  # How long a replaced pod with no preStop hook is out of its Services first. It implies rbac.withdraw.
  withdraw: ""
  # The pods' port, which the API server dials. The default firewall of a private GKE cluster needs 10250.
  port: 8443

# Whom to ask about an Upgrade's gateQuery and gateAlerts.
prometheus:
  # A Secret of yours in the release's namespace, and the names of its keys.
  existingSecret: ""
  urlKey: url
  # For a bearer token, and for the authorities to trust, in PEM. Empty means none.
  tokenKey: ""
  caKey: ""

# The webhook for notices.
notify:
  existingSecret: ""
  urlKey: url

# These need the Prometheus Operator's CRDs.
monitoring:
  serviceMonitor: false
  # A PrometheusRule with the alerts in alerts.yaml.
  rules: false
  # For both, so that your Prometheus selects them.
  labels: {}

# Closes every port of the pods but 8080 and the guard's. Each list that is empty allows everyone.
networkPolicy:
  # Policies add up, so this one would widen a stricter policy of yours.
  enabled: false
  # Peers that may reach port 8080, such as Prometheus.
  metricsFrom: []
  # The addresses from which the API server dials the guard, as ipBlock peers. If one is missing, evictions pass unguarded.
  guardFrom: []
  # Egress rules. They must allow DNS, the API server, and whatever the hooks, the platform and the probes call.
  egress: []

rbac:
  # Only in-place upgrades do without it.
  deleteNodes: true
  # Needed by an Upgrade with `onTimeout: force`, and to release any pod where the admission plugin
  # OwnerReferencesPermissionEnforcement is on, as on OpenShift.
  deletePods: false
  # Lets `strategy: platform` hold the platform's evictions with temporary PodDisruptionBudgets.
  temporaryBudgets: false
  # Needed by an Upgrade with `include: [karpenter]`. `platform: karpenter` implies it.
  karpenter: false
  # Needed by an Upgrade with `withdraw`.
  withdraw: false
  # GKE Autopilot allows no Role and no Lease in kube-system, so there both are in the namespace default.
  autopilot: false

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 100m, memory: 512Mi}
  limits: {memory: 2Gi}

extraArgs: []
env: []
envFrom: []
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
