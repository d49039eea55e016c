# A Gluster volume for each claim, made by Heketi. See docs/glusterfs.md.
# Nodes need mount.glusterfs.
apiVersion: v1
kind: Secret
metadata: {name: heketi, namespace: davit-system}
stringData:
  key: the-admin-key                      # CHANGE
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gluster}
provisioner: glusterfs.davit.io
allowVolumeExpansion: true
parameters:
  resturl: http://heketi.example:8080     # CHANGE
  secretName: heketi
  secretNamespace: davit-system
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: gluster
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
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
