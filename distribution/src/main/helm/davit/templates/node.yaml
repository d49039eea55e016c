{{- if .Values.node.enabled }}
{{- $part := list . "node" }}
{{- $node := .Values.node }}
{{- $roots := ternary (dig "local" "roots" list .Values.AsMap) list .Values.local.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "davit.name" . }}-node
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "davit.selector" . | nindent 6 }}
      app.kubernetes.io/component: node
  template:
    metadata: {{- include "davit.podMetadata" $part | nindent 6 }}
    spec:
      serviceAccountName: {{ include "davit.name" . }}-node
      {{- include "davit.podSettings" $part | nindent 6 }}
      # Mount helpers are started as the host's own, so that they outlive this pod.
      hostPID: true
      containers:
        - name: node
          {{- include "davit.serverContainer" $part | nindent 10 }}
          args:
            {{- include "davit.args" $part | nindent 12 }}
            - {{ printf "--kubelet-dir=%s" $node.kubeletDirectory | quote }}
            - --host-process={{ int64 $node.hostProcess }}
            - --node-calls
            - {{ printf "--davit-namespace=%s" .Release.Namespace | quote }}
          securityContext:
            privileged: true
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
          # Each at its path on the host. Mounts are made there, and only have to be seen here.
          volumeMounts:
            - {name: kubelet, mountPath: {{ quote $node.kubeletDirectory }}, mountPropagation: HostToContainer}
            - {name: home, mountPath: {{ quote $node.home }}, mountPropagation: HostToContainer}
            - {name: dev, mountPath: /dev}
            {{- range $number, $root := $roots }}
            - {name: local-root-{{ $number }}, mountPath: {{ quote $root }}, mountPropagation: HostToContainer}
            {{- end }}
            {{- include "davit.volumeMounts" . | nindent 12 }}
      volumes:
        - name: kubelet
          hostPath: {path: {{ quote $node.kubeletDirectory }}, type: Directory}
        - name: home
          hostPath: {path: {{ quote $node.home }}, type: DirectoryOrCreate}
        - name: dev
          hostPath: {path: /dev, type: Directory}
        {{- /* A node that lacks a root must still run the agent, for its other volumes. */}}
        {{- range $number, $root := $roots }}
        - name: local-root-{{ $number }}
          hostPath: {path: {{ quote $root }}, type: DirectoryOrCreate}
        {{- end }}
        {{- include "davit.volumes" . | nindent 8 }}
{{- end }}
