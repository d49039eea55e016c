package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.StorageException;
import io.davit.plugins.glusterfs.HeketiOperations.Pending;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Creates one volume exactly once.
 *
 * <p>Heketi chooses ids itself, and keeps names unique only within a cluster. So a request names
 * one cluster, which is remembered first. Repeating it is then safe: Heketi either creates the
 * volume or says that the name is taken, and only that answer calls for a search. Since it checks
 * the name before the space, "no space" proves that the volume is not there and another cluster may
 * be tried. Heketi 6 to 8 say "no space" for both, so there its database is asked which it means.
 */
final class HeketiCreation {
  private static final String CLUSTER = "cluster";
  private static final String NOWHERE = "none";
  private static final int MAX_LOST_ANSWERS = 3;

  private final HeketiClient heketi;
  private final ProvisionRequest request;
  private final String name;
  private final long sizeGib;
  private boolean mayExist;

  HeketiCreation(HeketiClient heketi, ProvisionRequest request, String name, long sizeGib) {
    this.heketi = heketi;
    this.request = request;
    this.name = name;
    this.sizeGib = sizeGib;
  }

  /** Returns the cluster in which an earlier try may have made the volume. */
  static Optional<String> earlierCluster(ProvisionRequest request) {
    return request.recall(CLUSTER).filter(id -> !id.equals(NOWHERE));
  }

  HeketiVolume run() {
    Optional<String> earlier = earlierCluster(request);
    StorageException refusal = ErrorKind.NO_ROOM.error("Heketi has no cluster");
    for (String cluster : candidates(earlier)) {
      boolean mayExistBefore = earlier.equals(Optional.of(cluster));
      mayExist = mayExistBefore;
      if (!mayExist) {
        request.remember(CLUSTER, cluster);
      }
      try {
        return checked(createIn(cluster), mayExistBefore);
      } catch (StorageException e) {
        if (e.kind() == ErrorKind.NO_ROOM || !mayExist) {
          request.remember(CLUSTER, NOWHERE);
        }
        if (e.kind() != ErrorKind.NO_ROOM) {
          throw e;
        }
        heketi.server().fullClusters().put(cluster, true);
        refusal = e;
      }
    }
    throw refusal;
  }

  /**
   * Refuses a volume that has our name but another group or size, and keeps an abandon from
   * deleting it.
   */
  private HeketiVolume checked(HeketiVolume volume, boolean triedBefore) {
    mayExist = triedBefore;
    if (!volume.hasGroupOf(request)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "Gluster volume %s exists with another group id, %d", name, volume.gid());
    }
    ExistingSize.check(request, name, volume.sizeBytes());
    return volume;
  }

  /** Puts the cluster of an earlier try first, and those that were just found full last. */
  private List<String> candidates(Optional<String> earlier) {
    List<String> wanted = request.parameters().find(ClassParameters.CLUSTER_IDS).orElse(List.of());
    List<String> known = heketi.clusters(Stream.concat(earlier.stream(), wanted.stream()).toList());
    HeketiClient.requireKnown(wanted, known);
    Set<String> full = Set.copyOf(heketi.server().fullClusters().asMap().keySet());
    return Stream.concat(
            earlier.filter(known::contains).stream(),
            (wanted.isEmpty() ? known : wanted)
                .stream().sorted(Comparator.comparing(full::contains)))
        .distinct()
        .toList();
  }

  private HeketiVolume createIn(String cluster) {
    Backoff backoff = Backoff.jittered(request);
    int lostAnswers = 0;
    int idleRounds = 0;
    while (true) {
      try {
        String id = create(cluster);
        mayExist = true;
        return heketi
            .volume(id)
            .filter(volume -> volume.name().equals(name))
            .orElseThrow(() -> ErrorKind.OUTCOME_UNKNOWN.error("Heketi hides the new volume"));
      } catch (StorageException e) {
        // A proxy's 500 looks like a failed job, while the job may still be running.
        mayExist |= e.kind() == ErrorKind.FAILED;
        if (e.kind() != ErrorKind.OUTCOME_UNKNOWN && e.kind() != ErrorKind.ALREADY_EXISTS) {
          throw e;
        }
        mayExist = true;
        if (e.kind() == ErrorKind.OUTCOME_UNKNOWN) {
          if (++lostAnswers == MAX_LOST_ANSWERS) {
            throw e;
          }
          backoff.pauseOr(e);
          continue;
        }
      }
      Optional<List<Pending>> work = heketi.operations().all();
      boolean idle =
          work.filter(all -> all.stream().noneMatch(job -> job.running() && job.mayConcern(name)))
              .isPresent();
      // Heketi 6 to 8 go on showing a volume while they delete it.
      boolean going =
          work.orElse(List.of()).stream()
              .anyMatch(job -> job.type().equals(Pending.DELETE) && job.isKnownToConcern(name));
      Optional<HeketiVolume> found =
          heketi.search(name::equals).keySet().stream()
              .flatMap(id -> heketi.volume(id).stream())
              .filter(volume -> volume.cluster().equals(cluster))
              .findFirst();
      if (found.isPresent() && !going) {
        return found.get();
      }
      // If Heketi is idle once, a job may have just failed. If it is idle twice, a stuck job holds
      // the name.
      idleRounds = idle ? idleRounds + 1 : 0;
      if (idleRounds == 2) {
        throw HeketiOperations.stuck();
      }
      backoff.pauseOr(ErrorKind.BUSY.error("Heketi is still working on the volume"));
    }
  }

  /** Sends the order once, and reports a taken name the same way for every version. */
  private String create(String cluster) {
    try {
      return heketi.create(order(cluster));
    } catch (StorageException e) {
      HeketiOperations operations = heketi.operations();
      if (e.kind() == ErrorKind.NO_ROOM
          && operations.isOld()
          && operations.dump().filter(dump -> dump.hasVolume(name, cluster)).isPresent()) {
        throw ErrorKind.ALREADY_EXISTS.error("Heketi has a volume of this name");
      }
      throw e;
    }
  }

  private JsonNode order(String cluster) {
    Parameters parameters = request.parameters();
    ObjectNode order = HeketiJson.object().put("size", sizeGib).put("name", name);
    order.putArray("clusters").add(cluster);
    request.groupId().ifPresent(gid -> order.put("gid", gid));
    Durability durability = parameters.get(ClassParameters.VOLUME_TYPE);
    ObjectNode protection = order.putObject("durability").put("type", durability.type());
    ObjectNode replicate = protection.putObject("replicate");
    ObjectNode disperse = protection.putObject("disperse");
    if (durability.copies() > 0) {
      replicate.put("replica", durability.copies());
    }
    if (durability.data() > 0) {
      disperse.put("data", durability.data()).put("redundancy", durability.redundancy());
    }
    List<String> options = parameters.find(ClassParameters.VOLUME_OPTIONS).orElse(List.of());
    options.forEach(option -> order.withArrayProperty("glustervolumeoptions").add(option));
    order
        .putObject("snapshot")
        .put("enable", true)
        .put("factor", parameters.get(ClassParameters.SNAP_FACTOR));
    return order;
  }
}
