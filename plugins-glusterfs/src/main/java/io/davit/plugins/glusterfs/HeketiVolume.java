package io.davit.plugins.glusterfs;

import io.davit.api.ProvisionRequest;
import io.davit.api.Sizes;
import java.util.List;

/**
 * A volume as Heketi describes it.
 *
 * @param gid 0 if it has none, or the server is too old to tell
 * @param stepGib the least that can be added to it
 */
record HeketiVolume(
    String id,
    String name,
    String cluster,
    int sizeGib,
    int gid,
    int stepGib,
    List<String> servers) {

  static HeketiVolume read(HeketiJson json) {
    List<String> servers =
        json.at("/mount/glusterfs/hosts").elements().stream()
            .map(HeketiJson::text)
            .distinct()
            .toList();
    json.require(!servers.isEmpty() && servers.stream().allMatch(Servers::isValid));
    boolean dispersed = json.node().at("/durability/type").asText().equals("disperse");
    return new HeketiVolume(
        json.at("/id").id(),
        json.at("/name").text(),
        json.at("/cluster").id(),
        json.at("/size").number(1),
        json.node().path("gid").asInt(),
        dispersed ? json.at("/durability/disperse/data").number(1) : 1,
        servers);
  }

  boolean hasGroupOf(ProvisionRequest request) {
    return gid == 0 || gid == request.groupId().orElse(gid);
  }

  long sizeBytes() {
    return sizeGib * Sizes.GIB;
  }
}
