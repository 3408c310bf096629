# Run this with: replank upgrade --plan FILE
# It runs only on this cluster, as this request, and with no harm but what is listed.
# Comments may be added. A change to any value voids it.
kind: "ReplankPlan"
formatVersion: 1
madeAt: "2026-01-01T10:00:00Z"
madeFrom: "a dump"
verdict: "ready"
cluster:
  Namespace kube-system: "first"
request:
  to: "v1.34"
  replaceAll: false
  only: "both"
  strategy: "surge"
  maxSurge: 1
  maxUnavailable: 0
  nodeTimeout: "15m"
  readyTimeout: "10m"
  drainTimeout: "15m"
  controlPlaneTimeout: "1h"
  accept:
  - "single-replica:shop/db"
  onTimeout: "halt"
  jobWait: "1h"
  lbWait: "30s"
  canary: "0s"
  withdraw: "0s"
upgradesControlPlane: false
harm:
- object: "Deployment shop/db"
  code: "single-replica"
  severity: "blocker"
  message: "Its only pod must stop before another can start, because its strategy is Recreate. Service shop/db-in sends it traffic."
forecast:
  pools:
  - "default: 2 of 2 nodes to upgrade"
  podMoves: 3
  peakExtraNodes: 1
  time: "7m20s"
  down:
  - "Deployment shop/db for 30s"
warnings:
- "Deployment shop/cart (no-pre-stop). It serves with no preStop delay, so requests can fail if it exits at once on SIGTERM."
- "Deployment shop/db (no-pre-stop). It serves with no preStop delay, so requests can fail if it exits at once on SIGTERM."
- "Plan input (not-checked). Not checked, as they were absent or could not be read: the control plane's version (taken to be the target's), PodDisruptionBudgets, NetworkPolicies, quotas, any upgrade under way, webhooks, autoscalers."
checksum: "sha256:537cfec91fe2f495216cab33b04b8c00d29dd79fdf00a2e3ad06ed7c0584b225"
