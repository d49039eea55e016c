{{- /* Keeps the Lease out of the queue in which a busy API server holds the controller's other requests. */}}
{{- /*
auto never picks a beta version, since Helm cannot upgrade a release once the cluster has dropped one.
It asks for the kind too, because `helm template` claims every version of its own, but no kind.
*/}}
{{- $stable := .Capabilities.APIVersions.Has "flowcontrol.apiserver.k8s.io/v1/FlowSchema" }}
{{- if and .Values.controller.enabled (include "davit.enabled" (list . "flowSchema" $stable)) }}
{{- $version := "v1" }}
{{- if semverCompare "<1.26.0-0" .Capabilities.KubeVersion.Version }}
{{- $version = "v1beta2" }}
{{- else if semverCompare "<1.29.0-0" .Capabilities.KubeVersion.Version }}
{{- $version = "v1beta3" }}
{{- end }}
apiVersion: flowcontrol.apiserver.k8s.io/{{ $version }}
kind: FlowSchema
metadata:
  name: {{ include "davit.name" . }}-leader-election
  labels: {{- include "davit.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  # That of workload-leader-election, which does the same for the accounts of kube-system.
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "davit.name" . }}-controller, namespace: {{ .Release.Namespace | quote }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [{{ .Release.Namespace | quote }}]
          verbs: [get, create, update]
{{- end }}
