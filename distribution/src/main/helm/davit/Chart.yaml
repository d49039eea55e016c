apiVersion: v2
name: davit
description: Storage plugins as CSI drivers, with no sidecar.
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.25.0-0"
keywords: [storage, csi, glusterfs, iscsi, azure-files]
