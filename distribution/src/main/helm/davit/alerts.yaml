# Prometheus rules, from which templates/alerts.yaml makes the PrometheusRule. It fills in the words
# in capitals, and turns `section` into a link to that heading of docs/troubleshooting.md.
# `without (instance, pod)` keeps an alert going when another replica takes the lead.

- alert: DavitMountDown
  expr: davit_mount_up == 0
  for: 1m
  severity: critical
  section: a-mount-is-dead
  summary: A volume's mount is dead or does not answer.
  description: >-
    The mount of claim {{ $labels.claim_namespace }}/{{ $labels.claim }} on node {{ $labels.node }}
    does not work, and the agent has not been able to repair it.

# A repair is faster than a scrape, so only the counter shows it. increase() misses a counter that
# is above 0 at its first scrape. The last line ends the alert once the volume has left the node.
- alert: DavitMountDied
  expr: |-
    (
      increase(davit_mount_failures_total[15m]) > 0
      or (davit_mount_failures_total > 0 unless last_over_time(davit_mount_failures_total[1d] offset 15m))
    )
    and davit_mount_failures_total
  severity: warning
  section: a-mount-is-dead
  summary: A volume's mount has died, and its pods must restart.
  description: >-
    The mount of claim {{ $labels.claim_namespace }}/{{ $labels.claim }} on node {{ $labels.node }}
    has died. Its containers keep the dead mount until they restart. An event on the claim names the pods.

- alert: DavitPathsLost
  expr: davit_mount_paths_lost > 0
  for: 2m
  severity: warning
  section: a-path-is-lost
  summary: A node has lost a path to a volume.
  description: >-
    Node {{ $labels.node }} has lost {{ $value }} of its paths to the volume of claim
    {{ $labels.claim_namespace }}/{{ $labels.claim }}.

# Not used / size: a file system keeps part of its size for itself.
- alert: DavitVolumeFull
  expr: |-
    max without (instance, pod, node) (
      100 * davit_volume_used_bytes / (davit_volume_used_bytes + davit_volume_free_bytes)
    ) >= VOLUME_FULL_PERCENT
  for: 1m
  severity: warning
  section: a-volume-is-full
  summary: A volume is nearly full.
  description: >-
    The volume of claim {{ $labels.claim_namespace }}/{{ $labels.claim }} is {{ printf "%.0f" $value }}% full.

- alert: DavitPoolFull
  expr: |-
    max without (instance, pod) (
      100 * (davit_pool_size_bytes - davit_pool_free_bytes) / davit_pool_size_bytes
    ) >= POOL_FULL_PERCENT
  for: 5m
  severity: warning
  section: a-pool-is-full
  summary: The space that a class's volumes share is nearly full.
  description: >-
    Pool {{ $labels.pool }} of plugin {{ $labels.plugin }}{{ with $labels.node }} on node {{ . }}{{ end }}
    is {{ printf "%.0f" $value }}% full.

- alert: DavitIntentStuck
  expr: max without (instance, pod) (davit_controller_intent_age_seconds) > INTENT_STUCK_MINUTES * 60
  severity: warning
  section: work-is-stuck
  summary: A volume or snapshot was begun and is still not finished.
  description: The oldest unfinished volume or snapshot was begun {{ $value | humanizeDuration }} ago.

- alert: DavitBackEndDown
  expr: max without (instance, pod) (davit_back_end_up) == 0
  for: 2m
  severity: critical
  section: a-back-end-cannot-be-reached
  summary: A class's back end does not answer, or refuses its key.
  description: >-
    The controller cannot use the back end of class {{ $labels.class }}{{ with $labels.node }} on node {{ . }}{{ end }},
    so its volumes cannot be made, grown or deleted.

# absent() also covers a controller that does not run, and so has no sample.
- alert: DavitNoLeader
  needs: controller
  expr: absent(davit_controller_leader == 1)
  for: 2m
  severity: critical
  section: no-controller-leads
  summary: No controller of Davit is at work.
  description: No volume is made, attached, grown or deleted. Mounted volumes keep working.

- alert: DavitAgentDown
  needs: node
  expr: up{job="davit-node"} == 0 or absent(up{job="davit-node"})
  for: 5m
  severity: warning
  section: an-agent-is-down
  summary: A node's agent does not answer.
  description: >-
    {{ with $labels.instance }}The agent at {{ . }} does not answer, so nothing mounts or watches the volumes on its node.{{ else }}No agent runs, so nothing mounts or watches any volume.{{ end }}
