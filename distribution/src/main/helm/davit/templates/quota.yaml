{{- /* GKE admits the two system priority classes only in a namespace that has a quota for them. */}}
{{- $classes := list }}
{{- range $own := list .Values.controller .Values.node }}
{{- if and $own.enabled (has $own.priorityClassName (list "system-cluster-critical" "system-node-critical")) }}
{{- $classes = append $classes $own.priorityClassName }}
{{- end }}
{{- end }}
{{- $onGke := or (contains "-gke" .Capabilities.KubeVersion.Version) (.Capabilities.APIVersions.Has "networking.gke.io/v1") }}
{{- /* GKE gives kube-system such a quota itself. */}}
{{- $needed := and $onGke (ne .Release.Namespace "kube-system") }}
{{- if and $classes (include "davit.enabled" (list . "priorityQuota" $needed)) }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ include "davit.name" . }}-critical-pods
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  # The namespace's other pods count too, so the limit is out of reach.
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: {{ uniq $classes | toJson }}}
{{- end }}
