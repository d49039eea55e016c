# Cases for `promtool test rules`. AlertsTest renders the chart's rules to rules.yaml beside a copy.
rule_files: [rules.yaml]
evaluation_interval: 15s
tests:
  - name: a mount that stays down, and not one that is down for a moment
    interval: 15s
    input_series:
      - {series: 'davit_mount_up{node="n1", claim_namespace="shop", claim="db"}', values: 1x3 0x7 1x10}
      - {series: 'davit_mount_up{node="n1", claim_namespace="shop", claim="blip"}', values: 1x6 0x1 1x12}
    alert_rule_test:
      - {alertname: DavitMountDown, eval_time: 1m45s}
      - alertname: DavitMountDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, node: n1, claim_namespace: shop, claim: db}
            exp_annotations:
              summary: A volume's mount is dead or does not answer.
              description: The mount of claim shop/db on node n1 does not work, and the agent has not been able to repair it.
              runbook_url: docs/troubleshooting.md#a-mount-is-dead
      - {alertname: DavitMountDown, eval_time: 3m}

  - name: a mount that died and was repaired between two scrapes, for 15 minutes
    interval: 1m
    input_series:
      - {series: 'davit_mount_failures_total{node="n1", claim_namespace="shop", claim="db"}', values: 0x19 1x30}
    alert_rule_test:
      - {alertname: DavitMountDied, eval_time: 19m}
      - alertname: DavitMountDied
        eval_time: 20m
        exp_alerts: &died
          - exp_labels: {severity: warning, node: n1, claim_namespace: shop, claim: db}
            exp_annotations:
              summary: A volume's mount has died, and its pods must restart.
              description: >-
                The mount of claim shop/db on node n1 has died. Its containers keep the dead mount until they restart.
                An event on the claim names the pods.
              runbook_url: docs/troubleshooting.md#a-mount-is-dead
      - {alertname: DavitMountDied, eval_time: 33m, exp_alerts: *died}
      - {alertname: DavitMountDied, eval_time: 36m}

  - name: a mount that died before its first scrape, but not again after a gap in the scrapes
    interval: 1m
    input_series:
      - {series: 'davit_mount_failures_total{node="n1", claim_namespace="shop", claim="db"}', values: 1x20 _x30 1x10}
    alert_rule_test:
      - {alertname: DavitMountDied, eval_time: 1m, exp_alerts: *died}
      - {alertname: DavitMountDied, eval_time: 16m}
      - {alertname: DavitMountDied, eval_time: 55m}

  - name: a mount that died, until the volume leaves the node
    interval: 1m
    input_series:
      - {series: 'davit_mount_failures_total{node="n1", claim_namespace="shop", claim="db"}', values: 0 1 1 stale}
    alert_rule_test:
      - {alertname: DavitMountDied, eval_time: 2m, exp_alerts: *died}
      - {alertname: DavitMountDied, eval_time: 3m}

  - name: a path that stays lost, and not one that is logged in again
    interval: 1m
    input_series:
      - {series: 'davit_mount_paths_lost{node="n1", claim_namespace="shop", claim="db"}', values: 0 1 1 1 0}
      - {series: 'davit_mount_paths_lost{node="n1", claim_namespace="shop", claim="blip"}', values: 0 0 0 1 0}
    alert_rule_test:
      - {alertname: DavitPathsLost, eval_time: 2m}
      - alertname: DavitPathsLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, node: n1, claim_namespace: shop, claim: db}
            exp_annotations:
              summary: A node has lost a path to a volume.
              description: Node n1 has lost 1 of its paths to the volume of claim shop/db.
              runbook_url: docs/troubleshooting.md#a-path-is-lost
      - {alertname: DavitPathsLost, eval_time: 4m}

  - name: a full volume, once however many nodes mount it, and not one with unknown figures
    interval: 1m
    input_series:
      - {series: 'davit_volume_used_bytes{instance="a", node="n1", claim_namespace="shop", claim="db"}', values: 89 89 95 95 10}
      - {series: 'davit_volume_free_bytes{instance="a", node="n1", claim_namespace="shop", claim="db"}', values: 11 11 5 5 90}
      - {series: 'davit_volume_used_bytes{instance="b", node="n2", claim_namespace="shop", claim="db"}', values: 89 89 95 95 10}
      - {series: 'davit_volume_free_bytes{instance="b", node="n2", claim_namespace="shop", claim="db"}', values: 11 11 5 5 90}
      - {series: 'davit_volume_used_bytes{instance="a", node="n1", claim_namespace="shop", claim="raw"}', values: 100x4}
    alert_rule_test:
      - {alertname: DavitVolumeFull, eval_time: 2m}
      - alertname: DavitVolumeFull
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, claim_namespace: shop, claim: db}
            exp_annotations:
              summary: A volume is nearly full.
              description: The volume of claim shop/db is 95% full.
              runbook_url: docs/troubleshooting.md#a-volume-is-full
      - {alertname: DavitVolumeFull, eval_time: 4m}

  - name: a full pool, across a change of leader, and not one that has only promised too much
    interval: 1m
    input_series:
      - {series: 'davit_pool_size_bytes{instance="a", plugin="local", pool="/mnt", node="n1"}', values: 100x2 stale}
      - {series: 'davit_pool_free_bytes{instance="a", plugin="local", pool="/mnt", node="n1"}', values: 8x2 stale}
      - {series: 'davit_pool_size_bytes{instance="b", plugin="local", pool="/mnt", node="n1"}', values: _x3 100x4}
      - {series: 'davit_pool_free_bytes{instance="b", plugin="local", pool="/mnt", node="n1"}', values: _x3 8x2 50x1}
      - {series: 'davit_pool_size_bytes{plugin="iscsi", pool="roomy"}', values: 100x7}
      - {series: 'davit_pool_free_bytes{plugin="iscsi", pool="roomy"}', values: 11x7}
      - {series: 'davit_pool_promised_bytes{plugin="iscsi", pool="roomy"}', values: 300x7}
    alert_rule_test:
      - {alertname: DavitPoolFull, eval_time: 4m}
      - alertname: DavitPoolFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, plugin: local, pool: /mnt, node: n1}
            exp_annotations:
              summary: The space that a class's volumes share is nearly full.
              description: Pool /mnt of plugin local on node n1 is 92% full.
              runbook_url: docs/troubleshooting.md#a-pool-is-full
      - {alertname: DavitPoolFull, eval_time: 6m}

  - name: an old intent, whatever a standby says
    interval: 1m
    input_series:
      - {series: 'davit_controller_intent_age_seconds{instance="a"}', values: 0+60x31 0}
      - {series: 'davit_controller_intent_age_seconds{instance="b"}', values: 0x32}
    alert_rule_test:
      - {alertname: DavitIntentStuck, eval_time: 30m}
      - alertname: DavitIntentStuck
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A volume or snapshot was begun and is still not finished.
              description: The oldest unfinished volume or snapshot was begun 31m 0s ago.
              runbook_url: docs/troubleshooting.md#work-is-stuck
      - {alertname: DavitIntentStuck, eval_time: 32m}

  - name: a back end that stays down, and not one that misses one question
    interval: 1m
    input_series:
      - {series: 'davit_back_end_up{instance="a", plugin="glusterfs", class="shared"}', values: 1 0 0 0 1}
      - {series: 'davit_back_end_up{instance="a", plugin="glusterfs", class="blip"}', values: 1 1 1 0 1}
    alert_rule_test:
      - {alertname: DavitBackEndDown, eval_time: 2m}
      - alertname: DavitBackEndDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, plugin: glusterfs, class: shared}
            exp_annotations:
              summary: A class's back end does not answer, or refuses its key.
              description: The controller cannot use the back end of class shared, so its volumes cannot be made, grown or deleted.
              runbook_url: docs/troubleshooting.md#a-back-end-cannot-be-reached
      - {alertname: DavitBackEndDown, eval_time: 4m}

  - name: replicas of which none leads, and not a change of leader
    interval: 1m
    input_series:
      - {series: 'davit_controller_leader{instance="a"}', values: 1 1 1 0 0 0 0 0 0}
      - {series: 'davit_controller_leader{instance="b"}', values: 0 0 0 0 1 1 0 0 0}
    alert_rule_test:
      - {alertname: DavitNoLeader, eval_time: 2m}
      - {alertname: DavitNoLeader, eval_time: 5m}
      - alertname: DavitNoLeader
        eval_time: 8m
        exp_alerts: &noLeader
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No controller of Davit is at work.
              description: No volume is made, attached, grown or deleted. Mounted volumes keep working.
              runbook_url: docs/troubleshooting.md#no-controller-leads

  - name: no controller at all
    interval: 1m
    alert_rule_test:
      - {alertname: DavitNoLeader, eval_time: 2m, exp_alerts: *noLeader}

  - name: an agent that stays silent, and not one that restarts, nor another's target
    interval: 1m
    input_series:
      - {series: 'up{job="davit-node", instance="n1:9871"}', values: 0x5}
      - {series: 'up{job="davit-node", instance="n2:9871"}', values: 1x3 0x1}
      - {series: 'up{job="other", instance="n1:9100"}', values: 0x5}
    alert_rule_test:
      - {alertname: DavitAgentDown, eval_time: 4m}
      - alertname: DavitAgentDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: davit-node, instance: "n1:9871"}
            exp_annotations:
              summary: A node's agent does not answer.
              description: The agent at n1:9871 does not answer, so nothing mounts or watches the volumes on its node.
              runbook_url: docs/troubleshooting.md#an-agent-is-down

  - name: no agent at all
    interval: 1m
    alert_rule_test:
      - alertname: DavitAgentDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: davit-node}
            exp_annotations:
              summary: A node's agent does not answer.
              description: No agent runs, so nothing mounts or watches any volume.
              runbook_url: docs/troubleshooting.md#an-agent-is-down
