{{- $drivers := .Files.Get "drivers.yaml" | fromYaml }}
{{- if not .Values.local.enabled }}
{{- $_ := unset $drivers "local.davit.io" }}
{{- end }}
{{- range $name, $spec := .Values.extraPlugins.drivers }}
{{- $_ := set $drivers $name $spec }}
{{- end }}
{{- range $name, $spec := $drivers }}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: {{ $name }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
