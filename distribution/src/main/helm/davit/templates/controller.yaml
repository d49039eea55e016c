{{- if .Values.controller.enabled }}
{{- $part := list . "controller" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "davit.name" . }}-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  {{- if .Values.controller.hostNetwork }}
  # The old pod has to free the node's port first.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "davit.selector" . | nindent 6 }}
      app.kubernetes.io/component: controller
  template:
    metadata: {{- include "davit.podMetadata" $part | nindent 6 }}
    spec:
      {{- include "davit.podSettings" $part | nindent 6 }}
      containers:
        - name: controller
          {{- include "davit.container" $part | nindent 10 }}
          args:
            {{- include "davit.args" $part | nindent 12 }}
            - --node-calls
            {{- range .Values.controller.takeOver }}
            - {{ printf "--take-over=%s" . | quote }}
            {{- end }}
            {{- if not .Values.controller.watchPods }}
            - --no-watch-pods
            {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            {{- if and (include "davit.onOpenShift" .) (hasKey (.Values.extraPlugins.volume | default dict) "hostPath") }}
            # SELinux keeps an ordinary container from the host's files.
            seLinuxOptions: {type: spc_t}
            {{- end }}
            runAsNonRoot: true
            {{- /* OpenShift gives each namespace a range of users, and refuses any other. */}}
            {{- if not (include "davit.onOpenShift" .) }}
            runAsUser: 65532
            runAsGroup: 65532
            {{- end }}
            capabilities: {drop: [ALL]}
          volumeMounts:
            - name: home
              mountPath: {{ quote .Values.node.home }}
            {{- include "davit.volumeMounts" . | nindent 12 }}
      volumes:
        - name: home
          emptyDir: {}
        {{- include "davit.volumes" . | nindent 8 }}
{{- end }}
