{{- $settings := dig "monitoring" "dashboard" dict .Values.AsMap }}
{{- if $settings.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "davit.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labelsWith" (list . (merge (dict) (dig "labels" dict $settings) (dict "grafana_dashboard" "1"))) | nindent 4 }}
  {{- with $settings.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  davit.json: |
    {{- .Files.Get "dashboard.json" | trim | nindent 4 }}
{{- end }}
