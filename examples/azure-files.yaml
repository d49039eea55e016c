# A file share for each claim, in an Azure storage account that you have. See docs/azure-files.md.
# In a cluster, set the chart's controller.writeSecrets=true. Nodes need mount.cifs.
apiVersion: v1
kind: Secret
metadata: {name: azure-key, namespace: davit-system}
stringData:
  azurestorageaccountname: mystorage      # CHANGE
  azurestorageaccountkey: BASE64-KEY      # CHANGE
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: azure}
provisioner: azurefile.davit.io
allowVolumeExpansion: true
parameters:
  csi.storage.k8s.io/provisioner-secret-name: azure-key
  csi.storage.k8s.io/provisioner-secret-namespace: davit-system
  secretNamespace: davit-system           # keeps the key out of the claims' namespaces
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: azure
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
