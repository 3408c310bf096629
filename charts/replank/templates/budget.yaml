{{- /* A budget on a single replica would stall every drain but replank's own. */}}
{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "replank.selector" . | nindent 6 }}
{{- end }}
