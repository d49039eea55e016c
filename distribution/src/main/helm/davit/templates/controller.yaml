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
      serviceAccountName: {{ include "davit.name" . }}-controller
      {{- include "davit.podSettings" $part | nindent 6 }}
      containers:
        - name: controller
          {{- include "davit.serverContainer" $part | nindent 10 }}
          args:
            {{- include "davit.args" $part | nindent 12 }}
            - --node-calls
            {{- range .Values.controller.takeOver }}
            - {{ printf "--take-over=%s" . | quote }}
            {{- end }}
            {{- if not .Values.controller.watchPods }}
            - --no-watch-pods
            {{- end }}
          {{- include "davit.unprivilegedRuntime" . | nindent 10 }}
      volumes: {{- include "davit.unprivilegedVolumes" . | nindent 8 }}
{{- /* Even a budget that allows one loss would hold up a drain for a lone replica that is not ready. */}}
{{- if and (gt (int .Values.controller.replicas) 1) (dig "controller" "disruptionBudget" "enabled" true .Values.AsMap) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "davit.name" . }}-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "davit.selector" . | nindent 6 }}
      app.kubernetes.io/component: controller
{{- end }}
{{- end }}
