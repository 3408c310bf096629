# On the first of each month, asks replank's operator to replace the old nodes on the next weekend nights.
# docs/guides/patching.md explains it. The operator must be installed, in any namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: replank-patching
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: monthly-patching
  namespace: replank-patching
data:
  # If last month's Upgrade is unfinished, this one is queued behind it. Ages are counted when an
  # Upgrade starts, so it then leaves alone the nodes that the earlier one has just replaced.
  upgrade.yaml: |
    apiVersion: replank.dev/v1alpha1
    kind: Upgrade
    metadata:
      generateName: patching-
    spec:
      # Well under a month, as last month's nodes may be from its second or third weekend.
      olderThan: 14d
      window: Sat,Sun 02:00-06:00 UTC
      canary: 10m
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: monthly-patching
  namespace: replank-patching
---
# Whoever may create an Upgrade can have every node replaced, so keep others from running pods in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: replank-monthly-patching
rules:
  - apiGroups: [replank.dev]
    resources: [upgrades]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: replank-monthly-patching
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: replank-monthly-patching
subjects:
  - kind: ServiceAccount
    name: monthly-patching
    namespace: replank-patching
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: monthly-patching
  namespace: replank-patching
spec:
  schedule: "0 0 1 * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: monthly-patching
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: kubectl
              image: registry.k8s.io/kubectl:v1.34.3
              command: [kubectl, create, --filename, /request/upgrade.yaml]
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: request, mountPath: /request, readOnly: true}
          volumes:
            - name: request
              configMap: {name: monthly-patching}
