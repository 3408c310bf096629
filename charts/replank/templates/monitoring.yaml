{{- $monitoring := .Values.monitoring | default dict }}
{{- $labels := mergeOverwrite (include "replank.labels" . | fromYaml) ($monitoring.labels | default dict) }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata:
  name: replank-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector: {{- include "replank.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "replank.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: http, path: /metrics}
{{- end }}
{{- if $monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | trim | nindent 2 }}
{{- end }}
