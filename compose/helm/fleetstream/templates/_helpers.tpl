{{/* Short enough for the names that Kubernetes derives from a StatefulSet's. */}}
{{- define "fleetstream.name" -}}
{{- $name := ternary .Release.Name (printf "%s-fleetstream" .Release.Name) (contains "fleetstream" .Release.Name) -}}
{{- $name | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "fleetstream.prefix" -}}
{{- .Values.settings.TOPIC_PREFIX | default "fleet" -}}
{{- end -}}

{{/* The next three take a dict of `root` and `command`. */}}
{{- define "fleetstream.selector" -}}
app.kubernetes.io/name: fleetstream
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .command }}
{{- end -}}

{{- define "fleetstream.metadata" -}}
name: {{ include "fleetstream.name" .root }}-{{ .command }}
labels:
  {{- include "fleetstream.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end -}}

{{- define "fleetstream.pod" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .command -}}
{{- $stage := ne .command "migrate" -}}
{{- $bridge := eq .command "bridge" -}}
metadata:
  labels:
    {{- include "fleetstream.selector" . | nindent 4 }}
  annotations:
    {{- if $stage }}
    prometheus.io/scrape: "true"
    prometheus.io/port: "9464"
    {{- end }}
    {{- if $bridge }}
    checksum/instances: {{ toJson $own.instances | sha256sum | quote }}
    {{- end }}
    {{- with $values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  restartPolicy: {{ ternary "Always" "Never" $stage }}
  automountServiceAccountToken: false
  # A Service named `metrics` would otherwise set METRICS_PORT.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  {{- range $field := list "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
  {{- with get $values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ . | quote }}
    {{- end }}
  {{- end }}
  containers:
    - name: {{ .command }}
      image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args:
        - {{ .command }}
        {{- if $bridge }}
        - --env-file=/bridges/$(POD_NAME).env
        {{- end }}
        {{- range $own.args }}
        - {{ . | quote }}
        {{- end }}
      env:
        - name: POD_NAME
          valueFrom: { fieldRef: { fieldPath: metadata.name } }
        {{- range $name, $value := mergeOverwrite (deepCopy $values.settings) ($own.settings | default dict) }}
        {{- if has $name (list "MQTT_CLIENT_ID" "MQTT_TOPICS") }}
        {{- fail (printf "settings.%s would apply to every bridge: use bridge.instances" $name) }}
        {{- else if has $name (list "METRICS_PORT" "METRICS_HOST") }}
        {{- fail (printf "settings.%s cannot be set: the probes use the image's port 9464" $name) }}
        {{- end }}
        {{- if not (kindIs "invalid" $value) }}
        - name: {{ $name }}
          {{- /* As plain text, Helm would write 1000000 as 1e+06. */}}
          value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
        {{- end }}
        {{- end }}
      {{- if $stage }}
      ports:
        - { name: metrics, containerPort: 9464 }
      livenessProbe:
        httpGet: { path: /healthz, port: metrics }
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: { path: /readyz, port: metrics }
        timeoutSeconds: 10
      {{- end }}
      resources: {{ toJson $own.resources }}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      volumeMounts:
        {{- if $bridge }}
        - { name: bridges, mountPath: /bridges, readOnly: true }
        {{- end }}
        {{- if $values.secret }}
        - { name: secrets, mountPath: /secrets, readOnly: true }
        {{- end }}
        {{- if $values.configMap }}
        - { name: config, mountPath: /config, readOnly: true }
        {{- end }}
  volumes:
    {{- if $bridge }}
    - { name: bridges, configMap: { name: {{ include "fleetstream.name" .root }}-bridge } }
    {{- end }}
    {{- with $values.secret }}
    - { name: secrets, secret: { secretName: {{ quote . }} } }
    {{- end }}
    {{- with $values.configMap }}
    - { name: config, configMap: { name: {{ quote . }} } }
    {{- end }}
{{- end -}}
