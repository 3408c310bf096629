{{- if and (include "replank.hooks" .) (not .Values.hooks.existingConfigMap) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: replank-hooks
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
data: {{ toJson (.Values.hooks.scripts | default dict) }}
{{- end }}
