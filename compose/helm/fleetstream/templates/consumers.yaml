{{- range $command, $stages := dict "process" "decode|state" "sink" "sink" }}
{{- $part := dict "root" $ "command" $command }}
{{- $own := get $.Values $command }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
spec:
  {{- if not $.Values.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "fleetstream.selector" $part | nindent 6 }}
  template:
    {{- include "fleetstream.pod" $part | nindent 4 }}
{{- if $.Values.autoscaling.enabled }}
{{- $series := printf "{pipeline=%q,stage=~%q}" (include "fleetstream.prefix" $) $stages }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "fleetstream.name" $ }}-{{ $command }}
  {{- /* Never none: the pods themselves report the lag. */}}
  minReplicaCount: {{ max 1 $own.replicas }}
  maxReplicaCount: {{ $own.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Every change pauses the consumer group, and old lag takes a while to go.
        scaleUp:
          policies: [{ type: Percent, value: 100, periodSeconds: 120 }]
  triggers:
    - type: prometheus
      metricType: Value
      metadata:
        serverAddress: {{ required "autoscaling.prometheusUrl is needed" $.Values.autoscaling.prometheusUrl | quote }}
        threshold: {{ $.Values.autoscaling.targetLagSeconds | quote }}
        # Zero while a server is away, since more pods would not help.
        query: >-
          max(fleetstream_consumer_lag_seconds{{ $series }}) * min(fleetstream_server_up{{ $series }})
{{- end }}
{{- end }}
