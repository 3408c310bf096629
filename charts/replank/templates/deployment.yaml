{{- $hooks := include "replank.hooks" . }}
{{- /* `helm upgrade --reuse-values` leaves out a value that the installed chart lacked. */}}
{{- $guardPort := include "replank.guardPort" . }}
{{- $prometheus := .Values.prometheus | default dict }}
{{- $notify := .Values.notify | default dict }}
{{- $prometheusFiles := or $prometheus.tokenKey $prometheus.caKey }}
{{- if and $prometheusFiles (not $prometheus.existingSecret) }}
{{- fail "prometheus.tokenKey and caKey name keys of a Secret. Set prometheus.existingSecret too." }}
{{- end }}
{{- $annotations := dict
  "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "state,tmp"
  "checksum/hooks" (toJson .Values.hooks | sha256sum) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: replank
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "replank.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "replank.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "replank.labels" . | nindent 8 }}
      annotations: {{- toYaml (mergeOverwrite $annotations (.Values.podAnnotations | default dict)) | nindent 8 }}
    spec:
      serviceAccountName: replank
      enableServiceLinks: false
      # The pause container then reaps what a hook leaves behind, which a JVM as process 1 would not.
      shareProcessNamespace: true
      # Time to hand released pods back.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      # Only a preference, so that these pods never block the upgrade of a small cluster.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "replank.selector" . | nindent 20 }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: replank
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --bind=0.0.0.0
            - --port=8080
            {{- if $hooks }}
            - --hooks=/etc/replank/hooks
            {{- end }}
            {{- with .Values.platform }}
            - --platform={{ . }}
            {{- end }}
            {{- if eq (.Values.logLevel | default "info") "debug" }}
            - --log-level=debug
            {{- end }}
            {{- if .Values.guard.enabled }}
            - --guard
            - --guard-port={{ $guardPort }}
            - --guard-service=replank-guard
            - --hold-timeout={{ .Values.guard.holdTimeout }}
            {{- with .Values.guard.withdraw }}
            - --withdraw={{ . }}
            {{- end }}
            {{- end }}
            {{- if $prometheus.tokenKey }}
            - --prometheus-token-file=/etc/replank/prometheus/token
            {{- end }}
            {{- if $prometheus.caKey }}
            - --prometheus-ca-file=/etc/replank/prometheus/ca.crt
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: XDG_STATE_HOME, value: /var/lib/replank}
            - {name: HOME, value: /var/lib/replank}
            {{- range $variable, $source := dict "REPLANK_PROMETHEUS" $prometheus "REPLANK_NOTIFY" $notify }}
            {{- with $source.existingSecret }}
            - name: {{ $variable }}
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ $source.urlKey | default "url" | quote }}}}
            {{- end }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if .Values.guard.enabled }}
            - {name: guard, containerPort: {{ $guardPort }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if .Values.guard.enabled }}
          # The guard goes on answering until its endpoint is withdrawn.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/replank}
            - {name: tmp, mountPath: /tmp}
            {{- if $hooks }}
            - {name: hooks, mountPath: /etc/replank/hooks, readOnly: true}
            {{- end }}
            {{- if $prometheusFiles }}
            - {name: prometheus, mountPath: /etc/replank/prometheus, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- if $hooks }}
        # 365 is r-xr-xr-x.
        - {name: hooks, configMap: {name: {{ quote $hooks }}, defaultMode: 365}}
        {{- end }}
        {{- if $prometheusFiles }}
        - name: prometheus
          secret:
            secretName: {{ quote $prometheus.existingSecret }}
            items:
              {{- with $prometheus.tokenKey }}
              - {key: {{ quote . }}, path: token}
              {{- end }}
              {{- with $prometheus.caKey }}
              - {key: {{ quote . }}, path: ca.crt}
              {{- end }}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
