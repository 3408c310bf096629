apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: replank
  labels: {{- include "replank.labels" . | nindent 4 }}
rules:
  # To move pods.
  - apiGroups: [""]
    resources:
      - nodes
      - pods
      - replicationcontrollers
      - services
      - persistentvolumeclaims
      - persistentvolumes
      - resourcequotas
      - namespaces
    verbs: [get, list, watch]
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- if or .Values.rbac.withdraw .Values.guard.withdraw }}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  {{- end }}
  {{- if .Values.rbac.deletePods }}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  {{- end }}
  {{- if include "replank.upgrades" . }}
  # To carry out Upgrades.
  - {apiGroups: [replank.dev], resources: [upgrades], verbs: [get, list, watch]}
  - {apiGroups: [replank.dev], resources: [upgrades/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  {{- if .Values.rbac.deleteNodes }}
  - {apiGroups: [""], resources: [nodes], verbs: [delete]}
  {{- end }}
  {{- if .Values.rbac.temporaryBudgets }}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create, patch, delete]}
  {{- end }}
  {{- if or .Values.rbac.karpenter (eq (.Values.platform | default "") "karpenter") }}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get]}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [get]}
  - {apiGroups: [eks.amazonaws.com], resources: [nodeclasses], verbs: [get]}
  - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [get]}
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    verbs: [list, watch]
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
  # To say why a pod is stuck.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  # /metrics tells which removed APIs are still called.
  - {nonResourceURLs: [/metrics, /readyz, /version], verbs: [get]}
  {{- end }}
  {{- if .Values.guard.enabled }}
  # To register the guard.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [replank-guard]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: replank
  labels: {{- include "replank.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: replank}
{{ include "replank.subjects" . }}
