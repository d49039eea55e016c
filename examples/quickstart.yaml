# davit apply -f examples/quickstart.yaml --mount volumes
#
# A class of the built-in plugin, and a claim of it. The volume is a directory in Davit's home,
# so it needs no privileges; its size is recorded but not enforced.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
provisioner: local.davit.io
allowVolumeExpansion: true
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
