{{- define "davit.name" -}}
{{- default .Release.Name .Values.nameOverride | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "davit.selector" -}}
app.kubernetes.io/name: davit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "davit.labels" -}}
{{ include "davit.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- /* Takes (list $ LABELS). Those given win over the chart's own. */}}

{{- define "davit.labelsWith" -}}
{{- merge (dict) (last .) (include "davit.labels" (first .) | fromYaml) | toYaml -}}
{{- end }}

{{- /*
Takes (list $ NAME DETECTED), and prints "true" if NAME.enabled is true, or is auto and DETECTED holds.
Read any value that 0.1.0 lacks with dig and a default, as here: `helm upgrade --reuse-values` does
not add the new chart's defaults.
*/}}

{{- define "davit.enabled" -}}
{{- $choice := dig (index . 1) "enabled" "auto" (first .).Values.AsMap | toString -}}
{{- if or (eq $choice "true") (and (eq $choice "auto") (last .)) }}true{{ end -}}
{{- end }}

{{- define "davit.onOpenShift" -}}
{{- include "davit.enabled" (list . "openShift" (.Capabilities.APIVersions.Has "security.openshift.io/v1")) -}}
{{- end }}

{{- /* The CSIDriver specs of this release, by name. */}}

{{- define "davit.drivers" -}}
{{- $drivers := .Files.Get "drivers.yaml" | fromYaml }}
{{- if not .Values.local.enabled }}
{{- $_ := unset $drivers "local.davit.io" }}
{{- end }}
{{- range $name, $spec := .Values.extraPlugins.drivers }}
{{- $_ := set $drivers $name $spec }}
{{- end }}
{{- toYaml $drivers }}
{{- end }}

{{- /*
The templates below take (list $ PART), where PART is "controller" or "node". A job gives
(list $ "controller" JOB): it must reach what the controller reaches, and so takes its settings.
*/}}

{{- define "davit.podMetadata" -}}
{{- $root := first . }}{{ $own := get $root.Values (index . 1) -}}
labels:
  {{- include "davit.labels" $root | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
  {{- with $own.podLabels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with $own.podAnnotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "davit.podSettings" -}}
{{- $root := first . }}{{ $own := get $root.Values (index . 1) }}
{{- if ne (index . 1) (last .) }}
{{- /* A job is not critical, and a rule that keeps replicas apart could leave it no node. */}}
{{- $own = omit $own "priorityClassName" }}
{{- $_ := set $own "affinity" (pick ($own.affinity | default dict) "nodeAffinity") }}
{{- end -}}
enableServiceLinks: false
nodeSelector: {{- merge (dict) $own.nodeSelector (dict "kubernetes.io/os" "linux") | toYaml | nindent 2 }}
{{- if $own.hostNetwork }}
hostNetwork: true
{{- end }}
dnsPolicy: {{ $own.dnsPolicy | default (ternary "ClusterFirstWithHostNet" "ClusterFirst" $own.hostNetwork) }}
{{- range $field := list "priorityClassName" "tolerations" "affinity" }}
{{- with get $own $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "davit.container" -}}
{{- $root := first . }}{{ $own := get $root.Values (index . 1) }}{{ $image := $root.Values.image -}}
image: "{{ required "set image.repository to where you pushed Davit's image" $image.repository }}:{{ default $root.Chart.AppVersion $image.tag }}"
imagePullPolicy: {{ $image.pullPolicy }}
env:
  - name: DAVIT_NODE_NAME
    valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
  {{- /* With these, `kubectl exec POD -- davit COMMAND` needs no options. */}}
  - name: DAVIT_HOME
    value: {{ quote $root.Values.node.home }}
  - name: DAVIT_NAMESPACE
    value: {{ quote $root.Release.Namespace }}
  - name: DAVIT_PLUGINS
    value: {{ include "davit.pluginFolders" $root | fromJsonArray | join ":" | quote }}
  {{- with $root.Values.barredRanges }}
  - name: DAVIT_BAR_RANGES
    value: {{ join "," . | quote }}
  {{- end }}
  {{- if eq (last .) "node" }}
  - name: DAVIT_HOST_PROCESS
    value: {{ int64 $own.hostProcess | quote }}
  {{- end }}
  - name: DAVIT_JAVA_OPTS
    value: {{ printf "-XX:+ExitOnOutOfMemoryError %s" $own.javaOptions | quote }}
  {{- with $root.Values.apiServer.host }}
  - name: KUBERNETES_SERVICE_HOST
    value: {{ quote . }}
  - name: KUBERNETES_SERVICE_PORT
    value: {{ quote $root.Values.apiServer.port }}
  {{- end }}
  {{- with $own.env }}{{ toYaml . | nindent 2 }}{{ end }}
resources: {{- toYaml $own.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "davit.serverContainer" -}}
{{- $own := get (first .).Values (last .) -}}
{{ include "davit.container" . }}
ports:
  - {name: http, containerPort: {{ $own.port }}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 5
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{- define "davit.args" -}}
{{- $root := first . }}{{ $own := get $root.Values (last .) -}}
- {{ last . }}
- {{ printf "--home=%s" $root.Values.node.home | quote }}
- --http=:{{ $own.port }}
- --log-format={{ $root.Values.logFormat }}
{{- range include "davit.pluginFolders" $root | fromJsonArray }}
- {{ printf "--plugins=%s" . | quote }}
{{- end }}
{{- if not $root.Values.local.enabled }}
- --no-local
{{- else }}
{{- range dig "local" "roots" list $root.Values.AsMap }}
- {{ printf "--local-root=%s" . | quote }}
{{- end }}
{{- end }}
{{- range $root.Values.barredRanges }}
- {{ printf "--bar-range=%s" . | quote }}
{{- end }}
{{- range $own.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- /* The rest take $. */}}

{{- define "davit.pluginFolders" -}}
{{- $folders := list "/opt/davit/plugins" }}
{{- if .Values.extraPlugins.volume }}
{{- $folders = append $folders (printf "/opt/extra-plugins/%s" .Values.extraPlugins.directory) }}
{{- end }}
{{- toJson $folders }}
{{- end }}

{{- /* A container's securityContext at Pod Security's restricted level. */}}

{{- define "davit.restricted" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
seccompProfile: {type: RuntimeDefault}
capabilities: {drop: [ALL]}
runAsNonRoot: true
{{- /* OpenShift gives each namespace a range of users, and refuses any other. */}}
{{- if not (include "davit.onOpenShift" .) }}
runAsUser: 65532
runAsGroup: 65532
{{- end }}
{{- end }}

{{- /* The rest of a container that loads plugins without root, and its pod's volumes. */}}

{{- define "davit.unprivilegedRuntime" -}}
securityContext:
  {{- include "davit.restricted" . | nindent 2 }}
  {{- if and (include "davit.onOpenShift" .) (hasKey (.Values.extraPlugins.volume | default dict) "hostPath") }}
  # SELinux keeps an ordinary container from the host's files.
  seLinuxOptions: {type: spc_t}
  {{- end }}
volumeMounts:
  - name: home
    mountPath: {{ quote .Values.node.home }}
  {{- include "davit.volumeMounts" . | nindent 2 }}
{{- end }}

{{- define "davit.unprivilegedVolumes" -}}
- name: home
  emptyDir: {}
{{ include "davit.volumes" . }}
{{- end }}

{{- define "davit.volumeMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if .Values.extraPlugins.volume }}
- {name: extra-plugins, mountPath: /opt/extra-plugins, readOnly: true}
{{- end }}
{{- end }}

{{- define "davit.volumes" -}}
- {name: tmp, emptyDir: {}}
{{- with .Values.extraPlugins.volume }}
- name: extra-plugins
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
