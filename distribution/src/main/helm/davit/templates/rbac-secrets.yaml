{{- /* Rights to Secrets outside the controller's namespace: in the listed namespaces, or in all. */}}
{{- if .Values.controller.enabled }}
{{- $account := printf "%s-controller" (include "davit.name" .) }}
{{- $roles := dict }}
{{- if .Values.controller.secretNamespaces }}
{{- $_ := set $roles "secret-reader" "get" }}
{{- end }}
{{- if .Values.controller.writeSecrets }}
{{- $_ := set $roles "secret-writer" "create, patch, delete" }}
{{- end }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $account }}-{{ $role }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [{{ $verbs }}]
{{- range $namespace := default (list "") $.Values.controller.secretNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $account }}-{{ $role }}
  {{- if $namespace }}
  namespace: {{ $namespace | quote }}
  {{- end }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $account }}-{{ $role }}}
subjects: [{kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
{{- end }}
{{- end }}
