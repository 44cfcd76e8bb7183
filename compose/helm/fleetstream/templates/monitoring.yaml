{{- with .Values.monitoring }}
{{- if .podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "fleetstream.name" $ }}
  labels: {{ toJson .labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: fleetstream
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if .rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "fleetstream.name" $ }}
  labels: {{ toJson .labels }}
spec:
  {{- .rules | nindent 2 }}
{{- end }}
{{- end }}
