{{/* Names are fixed: a cluster has one Lease and one webhook configuration, so it has one release. */}}

{{- define "replank.selector" -}}
app.kubernetes.io/name: replank
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "replank.labels" -}}
{{ include "replank.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The ConfigMap to mount as the hooks folder, or nothing. With no values at all it is the chart's own, empty. */}}
{{- define "replank.hooks" -}}
{{- if and .Values.hooks.scripts .Values.hooks.existingConfigMap -}}
{{- fail "hooks.scripts and hooks.existingConfigMap are both set. Keep one." -}}
{{- else if .Values.hooks.existingConfigMap -}}
{{- .Values.hooks.existingConfigMap -}}
{{- else if or .Values.hooks.scripts (not (or .Values.platform .Values.guard.enabled)) -}}
replank-hooks
{{- end -}}
{{- end }}

{{/* Not empty if the pods carry out Upgrades, and do more than guard. */}}
{{- define "replank.upgrades" -}}
{{- if or (include "replank.hooks" .) .Values.platform }}true{{ end -}}
{{- end }}

{{- define "replank.guardPort" -}}
{{ .Values.guard.port | default 8443 }}
{{- end }}

{{- define "replank.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: replank, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
