{{- /* Not in crds/, which `helm upgrade` skips. Its objects last only as long as one call. */}}
{{- if .Values.controller.enabled }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodecalls.davit.io
  labels: {{- include "davit.labels" . | nindent 4 }}
  annotations:
    # Tells `davit audit` where the agents listen.
    davit.io/namespace: {{ .Release.Namespace | quote }}
spec:
  group: davit.io
  scope: Namespaced
  names: {kind: NodeCall, listKind: NodeCallList, plural: nodecalls, singular: nodecall}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.node}
        - {name: Operation, type: string, jsonPath: .spec.operation}
        - {name: Subject, type: string, jsonPath: .spec.subject}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A call that is under way from Davit's controller to one node's agent. It is internal to Davit.
          type: object
          properties:
            spec:
              type: object
              required: [node, driver, operation, installation, timeoutMillis, beatMillis, arguments]
              properties:
                node: {type: string}
                driver: {type: string}
                operation: {type: string}
                subject: {type: string}
                installation: {type: string}
                timeoutMillis: {type: integer, minimum: 1}
                beatMillis: {type: integer, minimum: 1}
                arguments: {type: string}
                reply: {type: string}
            status:
              type: object
              properties:
                beat: {type: integer}
                question: {type: string}
                result: {type: string}
{{- end }}
