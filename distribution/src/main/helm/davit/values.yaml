# The start of every object's name; by default the release's name.
nameOverride: ""

image:
  # Required: where you pushed the image that `mvn -Pimage package` builds.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The API server's address, for pods that cannot reach the `kubernetes` Service.
apiServer:
  host: ""
  port: 6443

# text or json.
logFormat: text

# Ranges that classes and volumes may not reach, besides the link-local ones.
barredRanges: []

# The `local` plugin: directories and disk images on each node, below node.home.
local:
  enabled: false
  # The folders on the nodes below which a class's `path` may point, such as /mnt/disks.
  roots: []

# The next three take true, false or auto. auto asks the cluster, which plain `helm template` cannot.

# Leaves the controller's user to OpenShift, and grants each pod the security context constraint
# that it needs.
openShift:
  enabled: auto

# A ResourceQuota that lets the pods use the system priority classes. auto makes it on GKE.
priorityQuota:
  enabled: auto

# A FlowSchema that gives the controller's Lease the API server's leader-election priority.
# auto makes it on Kubernetes 1.29 and later.
flowSchema:
  enabled: auto

monitoring:
  # A headless Service for the controller's metrics, and one for the agents'.
  service:
    enabled: true
  # This and the rules need the Prometheus Operator. Give them the labels that your Prometheus selects.
  podMonitor:
    enabled: false
    labels: {}
    interval: 15s
  rules:
    enabled: false
    labels: {}
    # Where people can open Davit's folder docs/. Each alert links to troubleshooting.md there.
    docsUrl: docs
    volumeFullPercent: 90
    poolFullPercent: 90
    intentStuckMinutes: 30
    # Names of alerts to leave out.
    disabled: []
  # A ConfigMap with the label grafana_dashboard, which Grafana's sidecar loads.
  dashboard:
    enabled: false
    labels: {}
    annotations: {}

# A CronJob that runs `davit audit`, and fails if it finds a leaked or lost volume.
audit:
  enabled: false
  schedule: "17 3 * * *"

# Stops `helm uninstall` while pods use Davit's volumes. `helm uninstall --no-hooks` skips it.
uninstallCheck:
  enabled: true

extraPlugins:
  # A volume source that holds plugin jars, such as {hostPath: {path: /opt/davit-plugins}}.
  # Jars that appear, change or go in it are followed without a restart.
  volume: {}
  # A folder within that volume.
  directory: ""
  # CSIDriver specs by driver name, from `davit plugins describe ID -o csidriver`.
  drivers: {}

controller:
  enabled: true
  replicas: 1
  disruptionBudget:
    # Whether a drain takes only one replica at a time. With one replica no budget is made.
    enabled: true
  # In-tree provisioners to serve, such as kubernetes.io/glusterfs.
  takeOver: []
  # Whether it may list and watch pods. A copy that needs its source at rest is refused without that.
  watchPods: true
  # Whether it may write Secrets outside its own namespace, which Azure Files needs.
  writeSecrets: false
  # The namespaces in which it may use Secrets; empty means all.
  secretNamespaces: []
  hostNetwork: false
  # Empty for the cluster's DNS; Default for the node's own.
  dnsPolicy: ""
  # Serves /healthz, /readyz and /metrics.
  port: 9870
  priorityClassName: system-cluster-critical
  javaOptions: -XX:MaxRAMPercentage=50
  resources:
    requests: {cpu: 20m, memory: 192Mi}
    limits: {memory: 768Mi}
  extraArgs: []
  env: []
  podAnnotations: {}
  podLabels: {}
  # For workload identity, with podLabels and env.
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

node:
  enabled: true
  kubeletDirectory: /var/lib/kubelet
  # Where each node keeps its records of staged volumes.
  home: /var/lib/davit
  # The process whose namespaces and cgroups mount helpers join.
  hostProcess: 1
  hostNetwork: true
  # Lets the agent list pods, to name those that hold a dead mount. Otherwise it gives their UIDs.
  namePods: true
  # Empty for the cluster's DNS; Default for the node's own.
  dnsPolicy: ""
  # Serves /healthz, /readyz and /metrics.
  port: 9871
  priorityClassName: system-node-critical
  javaOptions: -Xmx128m
  # Mount helpers run outside the pod, and do not count here.
  resources:
    requests: {cpu: 10m, memory: 130Mi}
    limits: {memory: 384Mi}
  extraArgs: []
  env: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations:
    - operator: Exists
  affinity: {}
