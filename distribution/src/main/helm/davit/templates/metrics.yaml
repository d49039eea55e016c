{{- $monitoring := dig "monitoring" dict .Values.AsMap }}
{{- range $part := list "controller" "node" }}
{{- $own := get $.Values $part }}
{{- if and $own.enabled (dig "service" "enabled" true $monitoring) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- /* Unlike a release's name, a Service's has no dot and starts with a letter. */}}
  name: {{ regexReplaceAll "^([0-9])" (include "davit.name" $ | replace "." "-") "davit-${1}" | trunc 44 }}-{{ $part }}-metrics
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "davit.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $part }}
spec:
  # Each pod has figures of its own, and one that is not ready has those that matter most.
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: {{ $own.port }}, targetPort: http}
  selector:
    {{- include "davit.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $part }}
{{- end }}
{{- end }}
{{- if dig "podMonitor" "enabled" false $monitoring }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "davit.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labelsWith" (list . (dig "podMonitor" "labels" dict $monitoring)) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "davit.selector" . | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [controller, node]}
  podMetricsEndpoints:
    - port: http
      interval: {{ dig "podMonitor" "interval" "15s" $monitoring }}
      relabelings:
        # The rules know the agents as the job davit-node.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: davit-$1
{{- end }}
