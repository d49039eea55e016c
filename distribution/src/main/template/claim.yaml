# A class of this plugin, and a claim of it. README.md says how to apply them.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "sample"
provisioner: sample.davit.io
allowVolumeExpansion: true
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  storageClassName: "sample"
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
