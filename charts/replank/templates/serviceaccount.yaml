apiVersion: v1
kind: ServiceAccount
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
