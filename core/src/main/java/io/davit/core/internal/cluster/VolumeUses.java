package io.davit.core.internal.cluster;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What still needs a driver in order to end. It asks only the API server, so that agents which have
 * never run cannot keep anyone from removing them.
 */
public final class VolumeUses {
  private VolumeUses() {}

  /** Returns a sentence for each use by a pod, and for each attachment, in sorted order. */
  public static List<String> of(ClusterApi api, Set<String> drivers) {
    Set<String> claims =
        api.list(ApiResource.VOLUME, "").stream()
            .map(VolumeObject::new)
            .filter(volume -> volume.driver().filter(drivers::contains).isPresent())
            // A released volume still names its claim, whose name may since have been taken again.
            .filter(volume -> !volume.isReleased())
            .map(VolumeObject::claimKey)
            .collect(toSet());
    Stream<String> mounts =
        api.list(ApiResource.POD, "", "", "status.phase!=Succeeded,status.phase!=Failed").stream()
            .flatMap(pod -> ofPod(pod, claims, drivers));
    Stream<String> attachments =
        api.list(ApiResource.ATTACHMENT, "").stream()
            .map(AttachmentObject::new)
            .filter(attachment -> drivers.contains(attachment.driver()))
            .map(
                attachment ->
                    "volume %s is attached to node %s"
                        .formatted(attachment.volumeName(), attachment.nodeName()));
    return Stream.concat(mounts, attachments).distinct().sorted().toList();
  }

  private static Stream<String> ofPod(JsonNode pod, Set<String> claims, Set<String> drivers) {
    String node = pod.at("/spec/nodeName").asText("");
    if (node.isEmpty()) {
      return Stream.empty();
    }
    Stream<String> claimed =
        new PodObject(pod)
            .claimKeys().stream().filter(claims::contains).map(claim -> "claim " + claim);
    Stream<String> inline =
        pod.at("/spec/volumes")
            .valueStream()
            .filter(volume -> drivers.contains(volume.at("/csi/driver").asText()))
            .map(volume -> "inline volume " + volume.path("name").asText());
    return Stream.concat(claimed, inline)
        .map(what -> "%s is used by pod %s on node %s".formatted(what, Meta.key(pod), node));
  }
}
