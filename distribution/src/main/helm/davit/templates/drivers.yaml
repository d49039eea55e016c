{{- $drivers := include "davit.drivers" . | fromYaml }}
{{- /* The fields that the API server lets nobody change, each with its default. */}}
{{- $fixed := dict "attachRequired" true "volumeLifecycleModes" (list "Persistent") }}
{{- if semverCompare "<1.29.0-0" .Capabilities.KubeVersion.Version }}
{{- $_ := set $fixed "fsGroupPolicy" "ReadWriteOnceWithFSType" }}
{{- $_ := set $fixed "podInfoOnMount" false }}
{{- end }}
{{- range $name, $spec := $drivers }}
{{- /* Helm would find out only after it has upgraded the pods. */}}
{{- $found := lookup "storage.k8s.io/v1" "CSIDriver" "" $name }}
{{- /* Another's driver must not be deleted. Helm refuses that one itself, and names its owner. */}}
{{- if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found) $.Release.Name }}
{{- $installed := $found.spec }}
{{- range $field, $default := $fixed }}
{{- if ne (dig $field $default $installed | toJson) (dig $field $default $spec | toJson) }}
{{- fail (printf "Kubernetes cannot change %s of the CSIDriver %s: run `kubectl delete csidriver %s`, and then this command again" $field $name $name) }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: {{ $name }}
  labels: {{- include "davit.labels" $ | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
