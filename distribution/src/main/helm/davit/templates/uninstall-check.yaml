{{- if dig "uninstallCheck" "enabled" true .Values.AsMap }}
{{- $name := printf "%s-uninstall-check" (include "davit.name" .) }}
{{- $part := list . "controller" "uninstall-check" }}
{{- /* The account and its role are no hooks, since Helm would leave those behind after a refusal. */}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "davit.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [persistentvolumes, pods]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "davit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  # Ends the wait for an image that cannot be pulled.
  activeDeadlineSeconds: 120
  ttlSecondsAfterFinished: 3600
  template:
    metadata: {{- include "davit.podMetadata" $part | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "davit.podSettings" $part | nindent 6 }}
      containers:
        - name: check
          {{- include "davit.container" $part | nindent 10 }}
          args:
            - uninstall-check
            {{- range include "davit.drivers" . | fromYaml | keys | sortAlpha }}
            - {{ printf "--driver=%s" . | quote }}
            {{- end }}
            {{- $release := printf "%s -n %s" .Release.Name .Release.Namespace }}
            - "--advice=To uninstall all the same: helm uninstall {{ $release }} --no-hooks"
            {{- /* Helm marks the release as uninstalling before it runs a hook, and then refuses upgrades. */}}
            - "--advice=To keep Davit, and be able to upgrade it: helm rollback {{ $release }} {{ .Release.Revision }}"
          securityContext: {{- include "davit.restricted" . | nindent 12 }}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
{{- end }}
