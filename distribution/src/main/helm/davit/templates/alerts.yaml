{{- $settings := dig "monitoring" "rules" dict .Values.AsMap }}
{{- if $settings.enabled }}
{{- $text := .Files.Get "alerts.yaml"
  | replace "VOLUME_FULL_PERCENT" (dig "volumeFullPercent" 90 $settings | int | toString)
  | replace "POOL_FULL_PERCENT" (dig "poolFullPercent" 90 $settings | int | toString)
  | replace "INTENT_STUCK_MINUTES" (dig "intentStuckMinutes" 30 $settings | int | toString) }}
{{- $page := printf "%s/troubleshooting.md" (dig "docsUrl" "docs" $settings | trimSuffix "/") }}
{{- $disabled := dig "disabled" list $settings }}
{{- $names := list }}
{{- $rules := list }}
{{- range fromYamlArray $text }}
{{- $names = append $names .alert }}
{{- if and (not (has .alert $disabled)) (or (not .needs) (get $.Values .needs).enabled) }}
{{- $annotations := set (pick . "summary" "description") "runbook_url" (printf "%s#%s" $page .section) }}
{{- $rules = append $rules (merge (pick . "alert" "expr" "for") (dict "labels" (pick . "severity") "annotations" $annotations)) }}
{{- end }}
{{- end }}
{{- range $disabled }}
{{- if not (has . $names) }}
{{- fail (printf "monitoring.rules.disabled: there is no alert %s; there are %s" . (join ", " $names)) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "davit.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labelsWith" (list . (dig "labels" dict $settings)) | nindent 4 }}
spec:
  groups:
    - name: davit
      interval: 15s
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}
