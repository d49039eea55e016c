# shellcheck shell=bash
# The Helm chart under a real API server's admission, with GKE's limit on priority classes. There is
# no kubelet, so pods are admitted and never run. CHART_KUBERNETES picks another version.

kubernetes=${CHART_KUBERNETES:-1.34.3}

prepare() {
  "$LAB/servers/control-plane.sh" install "$kubernetes"
  need_packages prometheus
}

up() {
  LAB_RELEASE=$("$DAVIT_ROOT/.ci/release")
  export LAB_RELEASE
  cat >"$LAB_STATE/admission.yaml" <<YAML
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes:
            - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical, system-node-critical]}
YAML
  "$LAB/servers/control-plane.sh" up "$kubernetes" --api-flag "--admission-control-config-file=$LAB_STATE/admission.yaml"
  # shellcheck disable=SC2034 # lab/run reads it
  ENTER=(nsenter --net=/run/netns/davit-k8s)
}

down() { "$LAB/servers/control-plane.sh" down; }
