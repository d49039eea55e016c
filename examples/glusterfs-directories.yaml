# A directory with a quota for each claim, on a Gluster volume that you have made.
# See docs/glusterfs-directories.md. Nodes need mount.glusterfs.
apiVersion: v1
kind: Secret
metadata: {name: gluster-ssh, namespace: davit-system}
type: kubernetes.io/ssh-auth
stringData:
  # CHANGE: a key that logs in to the servers as root
  ssh-privatekey: |
    the private key, with no passphrase
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gluster-directories}
provisioner: glusterfs.davit.io
allowVolumeExpansion: true
parameters:
  servers: gluster1.example,gluster2.example,gluster3.example   # CHANGE
  volume: claims                                                # CHANGE
  sshSecretName: gluster-ssh
  sshSecretNamespace: davit-system
  # CHANGE: each server's /etc/ssh/ssh_host_ed25519_key.pub, one on a line
  sshHostKey: |
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHT8w2xWR8ctQZJbyPJ3OxIOHQinely6dMAbmHwkdzF/
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: gluster-directories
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
