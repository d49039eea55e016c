{{- if .Values.controller.enabled }}
{{- $part := list . "controller" }}
{{- $staged := printf "%s/plugins/kubernetes.io/csi" .Values.node.kubeletDirectory }}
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
      {{- if .Values.local.enabled }}
      # A long copy runs detached, and the JVM as process 1 would leave it a zombie.
      shareProcessNamespace: true
      {{- end }}
      containers:
        - name: controller
          {{- include "davit.container" $part | nindent 10 }}
          args:
            {{- include "davit.args" $part | nindent 12 }}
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
            {{- if and (include "davit.onOpenShift" .) (or .Values.local.enabled (hasKey (.Values.extraPlugins.volume | default dict) "hostPath")) }}
            # SELinux keeps an ordinary container from the host's files and from other pods'.
            seLinuxOptions: {type: spc_t}
            {{- end }}
            {{- if .Values.local.enabled }}
            runAsUser: 0
            # SYS_ADMIN freezes a mounted file system for the moment of its snapshot or clone.
            capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER, FSETID, MKNOD, SETFCAP, SYS_ADMIN]}
            {{- else }}
            runAsNonRoot: true
            {{- /* OpenShift gives each namespace a range of users, and refuses any other. */}}
            {{- if not (include "davit.onOpenShift" .) }}
            runAsUser: 65532
            runAsGroup: 65532
            {{- end }}
            capabilities: {drop: [ALL]}
            {{- end }}
          volumeMounts:
            - name: home
              mountPath: {{ quote .Values.node.home }}
              {{- if .Values.local.enabled }}
              mountPropagation: HostToContainer
            # A claim can go before kubelet has unstaged its volume; the controller must see that.
            - name: staged
              mountPath: {{ quote $staged }}
              mountPropagation: HostToContainer
              readOnly: true
              {{- end }}
            {{- include "davit.volumeMounts" . | nindent 12 }}
      volumes:
        - name: home
          {{- if .Values.local.enabled }}
          hostPath: {path: {{ quote .Values.node.home }}, type: DirectoryOrCreate}
        - name: staged
          hostPath: {path: {{ quote $staged }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- include "davit.volumes" . | nindent 8 }}
{{- end }}
