{{- $part := dict "root" . "command" "bridge" }}
{{- $name := printf "%s-bridge" (include "fleetstream.name" .) }}
{{- $instances := .Values.bridge.instances }}
{{- if hasKey .Values.bridge "replicas" }}
{{- fail "bridge.replicas would repeat every message: use bridge.instances" }}
{{- end }}
{{- $ids := list }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
data:
  {{- range $ordinal, $instance := $instances }}
  {{- $suffix := ternary "" (printf "-%d" $ordinal) (eq $ordinal 0) }}
  {{- $id := $instance.clientId | default (printf "%s-bridge%s" (include "fleetstream.prefix" $) $suffix) }}
  {{- $topics := $instance.topics | default list }}
  {{- $ids = append $ids $id }}
  {{- if and (gt (len $instances) 1) (not $topics) }}
  {{- fail "with more than one of bridge.instances, each needs topics of its own" }}
  {{- end }}
  {{ $name }}-{{ $ordinal }}.env: |
    MQTT_CLIENT_ID="{{ $id }}"
    MQTT_TOPICS="{{ join "," $topics }}"
  {{- end }}
  {{- if ne (len $ids) (len (uniq $ids)) }}
  {{- fail "two of bridge.instances have the same clientId" }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "fleetstream.selector" $part | nindent 4 }}
  ports:
    - { name: metrics, port: 9464 }
---
# A StatefulSet stops a pod before it starts its successor, so no two share an MQTT session.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ len $instances }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "fleetstream.selector" $part | nindent 6 }}
  template:
    {{- include "fleetstream.pod" $part | nindent 4 }}
