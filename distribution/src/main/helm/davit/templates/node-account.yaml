{{- if .Values.node.enabled }}
{{- $name := printf "%s-node" (include "davit.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
---
# The agent changes no volume and reads no Secret: kubelet hands it those of the volumes on its node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "davit.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # A dead disk is mounted again only while it is still attached to the node.
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [get]
  {{- if dig "namePods" true .Values.node }}
  # The event about a dead mount names the pods that must restart.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  {{- end }}
---
# It answers the controller's calls, and can neither make nor alter one.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
rules:
  - apiGroups: [davit.io]
    resources: [nodecalls]
    verbs: [list, watch]
  - apiGroups: [davit.io]
    resources: [nodecalls/status]
    verbs: [patch]
{{- range $role := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $role "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
{{- end }}
