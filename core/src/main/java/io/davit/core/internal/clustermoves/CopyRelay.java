package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.ssh.relay.RelayEnd;
import io.davit.core.internal.ssh.relay.RelayKeys;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;

/**
 * The second container of a pod that copies between nodes. It alone has the keys, and it has no
 * volume of a claim.
 *
 * @param image Davit's, for its Java
 * @param sourceAddress of the source's pod; empty text in that pod itself
 */
record CopyRelay(RelayEnd end, CopyImage image, String sourceAddress) {
  static final String LINK = "/davit/link";
  static final int PORT = 7447;

  private static final String NAME = "relay";
  private static final String KEYS = "/davit/keys";
  private static final int OWNER_READS = 0400;

  /** The source's pod holds the claim, so it ends by itself if no run starts the other. */
  private static final Duration SOURCE_PATIENCE = Duration.ofMinutes(30);

  private static final Duration TARGET_PATIENCE = Duration.ofMinutes(1);

  /** Returns a Secret with new keys for this round. It goes when the source's Job does. */
  static ObjectNode secretFor(MoveEntry entry, JsonNode job) {
    ObjectNode secret = emptySecret(entry);
    secret
        .withObjectProperty("metadata")
        .putArray("ownerReferences")
        .addObject()
        .put("apiVersion", ApiResource.JOB.apiVersion())
        .put("kind", ApiResource.JOB.toString())
        .put("name", Meta.name(job))
        .put("uid", Meta.uid(job));
    ObjectNode data = secret.putObject("data");
    RelayKeys.generate()
        .forEach((name, key) -> data.put(name, Base64.getEncoder().encodeToString(key)));
    return secret;
  }

  static ObjectNode emptySecret(MoveEntry entry) {
    return MoveScene.owned(entry, ApiResource.SECRET, secretName(entry)).put("immutable", true);
  }

  static String policyAdvice(String namespace) {
    return "a NetworkPolicy must let the pods of the namespace %s that have the label %s reach each other on TCP port %d, for ingress and for egress"
        .formatted(namespace, WellKnownNames.MOVE, PORT);
  }

  /** Adds itself to a pod that has the copy's container. */
  void addTo(ObjectNode spec, MoveEntry entry) {
    ObjectNode copy = spec.withObject("/containers/0");
    ObjectNode relay = spec.withArrayProperty("containers").addObject();
    relay.put("name", NAME).put("image", image.name());
    image.pullPolicy().ifPresent(policy -> relay.put("imagePullPolicy", policy));
    Duration patience = end == RelayEnd.SOURCE ? SOURCE_PATIENCE : TARGET_PATIENCE;
    relay.putArray("command").add("java");
    end.javaArguments(CopyImage.CLASS_PATH, LINK, KEYS, PORT, patience)
        .forEach(relay.withArrayProperty("command")::add);
    relay.put("terminationMessagePolicy", "FallbackToLogsOnError");
    ObjectNode address = relay.putArray("env").addObject().put("name", RelayEnd.ADDRESS);
    if (end == RelayEnd.SOURCE) {
      address.withObject("/valueFrom/fieldRef").put("fieldPath", "status.podIP");
      relay.putArray("ports").addObject().put("name", NAME).put("containerPort", PORT);
    } else {
      address.put("value", sourceAddress);
    }
    relay.set("securityContext", copy.path("securityContext").deepCopy());
    relay.withObject("/securityContext/capabilities").remove("add");

    ArrayNode volumes = spec.withArrayProperty("volumes");
    volumes.addObject().put("name", "link").putObject("emptyDir");
    mount(copy, "link", LINK);
    mount(relay, "link", LINK);
    ObjectNode keys = volumes.addObject().put("name", "keys").putObject("secret");
    keys.put("secretName", secretName(entry)).put("defaultMode", OWNER_READS);
    for (String file : RelayKeys.filesOf(end)) {
      keys.withArrayProperty("items").addObject().put("key", file).put("path", file);
    }
    mount(relay, "keys", KEYS).put("readOnly", true);
  }

  /** Returns why a pod's relay will never work, if waiting or repeating cannot help. */
  Optional<StorageException> hopeless(JsonNode pod) {
    JsonNode state = PodTrouble.stateOf(pod, NAME);
    if (PodTrouble.lacksImage(state)) {
      return Optional.of(
          ErrorKind.UNAVAILABLE.error(
              "the relay's image %s cannot be pulled (%s); give a --relay-image that pods of the namespace %s can pull",
              image.name(), state.at("/waiting/message").asText(), Meta.namespace(pod)));
    }
    int code = state.at("/terminated/exitCode").asInt();
    return code == 0 || code > 128
        ? Optional.empty()
        : Optional.of(
            ErrorKind.UNSUPPORTED
                .error(
                    "the relay has failed on the image %s, which must be this version of Davit's: give a --relay-image",
                    image.name())
                .withDetail(state.at("/terminated/message").asText()));
  }

  static boolean wasKilled(JsonNode pod) {
    return PodTrouble.stateOf(pod, NAME).at("/terminated/exitCode").asInt() > 128;
  }

  /** Returns the address of the source's pod, for as long as it can serve. */
  static Optional<String> addressOf(JsonNode pod) {
    return Json.text(pod.at("/status/podIP"))
        .filter(unused -> !Meta.isDeleting(pod))
        .filter(unused -> PodTrouble.stateOf(pod, NAME).has("running"))
        .filter(unused -> PodTrouble.stateOf(pod, CopyPod.CONTAINER).has("running"));
  }

  private static String secretName(MoveEntry entry) {
    return entry.objectName("keys-" + entry.round());
  }

  private static ObjectNode mount(ObjectNode container, String name, String path) {
    ArrayNode mounts = container.withArrayProperty("volumeMounts");
    return mounts.addObject().put("name", name).put("mountPath", path);
  }
}
