{{- if dig "audit" "enabled" false .Values.AsMap }}
{{- if not .Values.controller.enabled }}
{{- fail "audit.enabled needs controller.enabled, since the audit runs under the controller's account" }}
{{- end }}
{{- $part := list . "controller" "audit" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "davit.name" . }}-audit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  schedule: {{ dig "audit" "schedule" "17 3 * * *" .Values.AsMap | quote }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        {{- include "davit.labels" . | nindent 8 }}
        app.kubernetes.io/component: audit
    spec:
      # A failure is a finding, and a second try would only repeat it.
      backoffLimit: 0
      activeDeadlineSeconds: 21600
      template:
        metadata: {{- include "davit.podMetadata" $part | nindent 10 }}
        spec:
          # It needs the back ends' keys, which are granted to this account, also by a cloud.
          serviceAccountName: {{ include "davit.name" . }}-controller
          restartPolicy: Never
          {{- include "davit.podSettings" $part | nindent 10 }}
          containers:
            - name: audit
              {{- include "davit.container" $part | nindent 14 }}
              args: [audit, --cluster, {{ printf "--davit-namespace=%s" .Release.Namespace | quote }}]
              {{- include "davit.unprivilegedRuntime" . | nindent 14 }}
          volumes: {{- include "davit.unprivilegedVolumes" . | nindent 12 }}
{{- end }}
