{{- if .Values.guard.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: replank-guard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
spec:
  selector: {{- include "replank.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: guard}
---
# The guard writes its webhook into this. As the chart makes it, the guard needs no right to create
# webhook configurations, and uninstalling removes it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: replank-guard
  labels: {{- include "replank.labels" . | nindent 4 }}
{{- end }}
