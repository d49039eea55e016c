package io.davit.lab.migration;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import java.time.Duration;
import java.util.List;

/** A pod on the lab's node that is not root, has one volume at /data, and is never restarted. */
public record Pod(String namespace, String name) {
  /** Takes the volume's source as JSON fields in single quotes. */
  public static Pod start(String namespace, String name, String source, String script) {
    soon("the namespace's account")
        .until(
            () ->
                Cluster.CLIENT.serviceAccounts().inNamespace(namespace).withName("default").get()
                    != null);
    ObjectNode pod =
        Stranded.json(
            """
            {'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'namespace': '%s', 'name': '%s'},
             'spec': {'nodeName': 'node1', 'restartPolicy': 'Never',
               'terminationGracePeriodSeconds': 1, 'automountServiceAccountToken': false,
               'securityContext': {'runAsUser': 1234, 'runAsGroup': 1234, 'fsGroup': 777},
               'volumes': [{'name': 'data', %s}],
               'containers': [{'name': 'main', 'image': 'lab.local/busybox:1',
                 'imagePullPolicy': 'Never', 'command': ['sh', '-ec'],
                 'volumeMounts': [{'name': 'data', 'mountPath': '/data'}]}]}}
            """,
            namespace, name, source);
    pod.withArray("/spec/containers/0/command").add(script);
    API.create(ApiResource.POD, pod);
    return new Pod(namespace, name);
  }

  public static Pod idle(String namespace, String name, String claim) {
    return start(namespace, name, claim(claim), "sleep 3600");
  }

  public static String claim(String name) {
    return "'persistentVolumeClaim': {'claimName': '" + name + "'}";
  }

  public JsonNode json() {
    return API.find(ApiResource.POD, namespace, name).orElseThrow();
  }

  public Pod running() {
    soon(name + " to run")
        .untilAsserted(() -> assertThat(phase()).as(this::events).isEqualTo("Running"));
    return this;
  }

  public String phase() {
    return json().at("/status/phase").asText();
  }

  public String events() {
    return String.valueOf(
        API.list(ApiResource.EVENT, namespace, "", "involvedObject.name=" + name).stream()
            .map(event -> event.path("message").asText())
            .toList());
  }

  /** Runs a script in it, waiting out a kubelet that has just started. */
  public String exec(String script) {
    return soon("a script to succeed in " + name)
        .until(
            () -> Cluster.kubectl("-n", namespace, "exec", name, "--", "sh", "-ec", script),
            result -> result.exit() == 0)
        .out()
        .strip();
  }

  public void remove() {
    API.delete(ApiResource.POD, namespace, name);
    // If it is syncing the pod just then, kubelet 1.25.3 takes two minutes to notice.
    soon(name + " to go")
        .atMost(Duration.ofMinutes(5))
        .until(() -> API.find(ApiResource.POD, namespace, name).isEmpty());
  }

  /** Returns the node's GlusterFS mount points. */
  public static List<String> glusterMounts() {
    return Node.NODE1
        .bash("cat /proc/self/mounts")
        .lines()
        .filter(line -> line.contains(" fuse.glusterfs "))
        .map(line -> line.split(" ", -1)[1])
        .toList();
  }
}
