package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.HttpResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Heketi's calls, for the length of one request. */
record HeketiClient(HeketiConnection connection, HeketiServer server, Request request) {
  HeketiOperations operations() {
    return new HeketiOperations(connection, server, request);
  }

  /** Returns the clusters' ids, from the cache if that is not empty and has all the wanted ones. */
  List<String> clusters(List<String> wanted) {
    List<String> ids = server.clusters().getIfPresent(connection.access());
    return ids == null || ids.isEmpty() || !ids.containsAll(wanted) ? listClusters() : ids;
  }

  List<String> listClusters() {
    List<String> ids = HeketiJson.of(connection.get("/clusters")).at("/clusters").ids();
    server.clusters().put(connection.access(), ids);
    return ids;
  }

  static void requireKnown(List<String> wanted, List<String> known) {
    for (String id : wanted) {
      if (!known.contains(id)) {
        throw ErrorKind.INVALID.error("parameter clusterid: Heketi has no cluster %s", id);
      }
    }
  }

  /** Returns empty for a volume that is gone, and also for one that Heketi hides while it works. */
  Optional<HeketiVolume> volume(String id) {
    return describe(id).map(HeketiVolume::read);
  }

  Optional<String> volumeName(String id) {
    return describe(id).map(json -> json.at("/name").text());
  }

  /**
   * Returns the visible volumes whose names pass a test, as names by id. Heketi lists only ids, so
   * each costs a request; but names never change, so this process asks for each just once.
   */
  Map<String, String> search(Predicate<String> name) {
    return HeketiServer.holding(
        server.scan(),
        request,
        () -> {
          List<String> ids = HeketiJson.of(connection.get("/volumes")).at("/volumes").ids();
          Map<String, String> known = server.namesById();
          known.keySet().retainAll(new HashSet<>(ids));
          for (String id : ids) {
            if (!known.containsKey(id)) {
              volumeName(id).ifPresent(found -> known.put(id, found));
            }
          }
          Map<String, String> matches = new TreeMap<>(known);
          matches.values().removeIf(name.negate());
          return matches;
        });
  }

  /** Returns the new volume's id. */
  String create(JsonNode order) {
    return jobs().run("create", "POST", "/volumes", order).orElseThrow();
  }

  void expand(String id, long addedGib) {
    JsonNode body = HeketiJson.object().put("expand_size", addedGib);
    jobs().run("expand", "POST", "/volumes/" + id + "/expand", body);
  }

  void delete(String id) {
    jobs().run("delete", "DELETE", "/volumes/" + id, null);
  }

  private HeketiJobs jobs() {
    return new HeketiJobs(connection, server, request);
  }

  private Optional<HeketiJson> describe(String id) {
    HttpResponse reply = connection.get("/volumes/" + id);
    if (HeketiErrors.isUnknownId(reply)) {
      return Optional.empty();
    }
    HeketiJson json = HeketiJson.of(reply);
    json.require(json.at("/id").id().equals(id));
    return Optional.of(json);
  }
}
