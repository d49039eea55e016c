kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: systemd
# Only the lab's network namespaces can reach it.
authentication: {webhook: {enabled: false}, anonymous: {enabled: true}}
authorization: {mode: AlwaysAllow}
# No image can be pulled again.
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
resolvConf: ""
runtimeRequestTimeout: 10m
# Growth under a running pod is noticed at this interval.
syncFrequency: 20s
