# A disk for each claim, served by a Linux host that you have prepared. See docs/iscsi.md.
# Nodes need iscsiadm and a running iscsid.
apiVersion: v1
kind: Secret
metadata: {name: san-ssh, namespace: davit-system}
type: kubernetes.io/ssh-auth
stringData:
  # CHANGE: a key that logs in to the host as root
  ssh-privatekey: |
    the private key, with no passphrase
---
apiVersion: v1
kind: Secret
metadata: {name: san-chap, namespace: davit-system}
stringData:
  node.session.auth.username: davit
  node.session.auth.password: choose-your-own   # CHANGE
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: san}
provisioner: iscsi.davit.io
allowVolumeExpansion: true
parameters:
  target: lio             # or tgt
  pool: /srv/pool         # CHANGE: a directory of the host that holds a file .davit-pool
  portals: san.example    # CHANGE: where nodes reach the host
  sshHost: san.example    # CHANGE
  # CHANGE: the host's /etc/ssh/ssh_host_ed25519_key.pub
  sshHostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHT8w2xWR8ctQZJbyPJ3OxIOHQinely6dMAbmHwkdzF/
  sshSecretName: san-ssh
  sshSecretNamespace: davit-system
  chapSecretName: san-chap
  chapSecretNamespace: davit-system
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: san
  accessModes: [ReadWriteOnce]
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
