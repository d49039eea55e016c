{{- /* The right to a security context constraint, for each pod that restricted-v2 does not admit. */}}
{{- if include "davit.onOpenShift" . }}
{{- $constraints := dict }}
{{- if .Values.node.enabled }}
{{- $_ := set $constraints "node" "privileged" }}
{{- end }}
{{- if .Values.controller.enabled }}
{{- $restrictedTypes := list "configMap" "csi" "downwardAPI" "emptyDir" "ephemeral" "image" "persistentVolumeClaim" "projected" "secret" }}
{{- $pluginsType := .Values.extraPlugins.volume | default dict | keys | first | default "emptyDir" }}
{{- if not (has $pluginsType $restrictedTypes) }}
{{- $_ := set $constraints "controller" "privileged" }}
{{- else if .Values.controller.hostNetwork }}
{{- $_ := set $constraints "controller" "hostnetwork-v2" }}
{{- end }}
{{- end }}
{{- if and .Values.controller.hostNetwork (dig "uninstallCheck" "enabled" true .Values.AsMap) }}
{{- $_ := set $constraints "uninstall-check" "hostnetwork-v2" }}
{{- end }}
{{- range $part, $constraint := $constraints }}
{{- $account := printf "%s-%s" (include "davit.name" $) $part }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $account }}-scc
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [{{ $constraint }}]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $account }}-scc
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}-scc}
subjects: [{kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
{{- end }}
