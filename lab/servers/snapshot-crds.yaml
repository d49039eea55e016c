# Our own minimal definitions of the three snapshot kinds. The API server prunes any other field.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshotclasses.snapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for tests only"}
spec:
  group: snapshot.storage.k8s.io
  scope: Cluster
  names: {kind: VolumeSnapshotClass, plural: volumesnapshotclasses}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [driver, deletionPolicy]
          properties:
            driver: {type: string}
            deletionPolicy: {type: string, enum: [Delete, Retain]}
            parameters: {type: object, additionalProperties: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshots.snapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for tests only"}
spec:
  group: snapshot.storage.k8s.io
  scope: Namespaced
  names: {kind: VolumeSnapshot, plural: volumesnapshots}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [source]
              properties:
                volumeSnapshotClassName: {type: string, minLength: 1}
                source:
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                  properties:
                    persistentVolumeClaimName: {type: string}
                    volumeSnapshotContentName: {type: string}
            status:
              type: object
              properties:
                boundVolumeSnapshotContentName: {type: string}
                readyToUse: {type: boolean}
                creationTime: {type: string, format: date-time}
                restoreSize: {x-kubernetes-int-or-string: true}
                error:
                  type: object
                  properties: {time: {type: string, format: date-time}, message: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshotcontents.snapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for tests only"}
spec:
  group: snapshot.storage.k8s.io
  scope: Cluster
  names: {kind: VolumeSnapshotContent, plural: volumesnapshotcontents}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [driver, deletionPolicy, source, volumeSnapshotRef]
              properties:
                driver: {type: string}
                deletionPolicy: {type: string, enum: [Delete, Retain]}
                volumeSnapshotClassName: {type: string}
                sourceVolumeMode: {type: string}
                source:
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                  properties: {volumeHandle: {type: string}, snapshotHandle: {type: string}}
                volumeSnapshotRef:
                  type: object
                  required: [name, namespace]
                  properties: {name: {type: string}, namespace: {type: string}, uid: {type: string}}
            status:
              type: object
              properties:
                snapshotHandle: {type: string}
                readyToUse: {type: boolean}
                creationTime: {type: integer, format: int64}
                restoreSize: {type: integer, format: int64, minimum: 0}
                error:
                  type: object
                  properties: {time: {type: string, format: date-time}, message: {type: string}}
