{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "replank.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # Ports go by number, as some network plugins ignore a name.
  ingress:
    - ports: [{protocol: TCP, port: 8080}]
      {{- with $policy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if .Values.guard.enabled }}
    - ports: [{protocol: TCP, port: {{ include "replank.guardPort" . }}}]
      {{- with $policy.guardFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  # The rule {} allows everything, also in a namespace that denies by default.
  egress: {{- toYaml ($policy.egress | default (list dict)) | nindent 4 }}
{{- end }}
