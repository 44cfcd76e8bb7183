{{- if .Values.migrate.enabled }}
{{- $part := dict "root" . "command" "migrate" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "fleetstream.metadata" $part | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    {{- include "fleetstream.pod" $part | nindent 4 }}
{{- end }}
