# A disk image on the machine's own disk, with a size that is enforced. See docs/node-local.md.
# In a cluster, set the chart's local.enabled=true. Mounting needs root and mkfs.ext4.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local-ext4}
provisioner: local.davit.io
volumeBindingMode: WaitForFirstConsumer   # make the volume on the node that the pod gets
allowVolumeExpansion: true
parameters:
  fsType: ext4
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: local-ext4
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: busybox:1.37
      command: [sleep, infinity]
      volumeMounts: [{name: data, mountPath: /data}]
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data}
