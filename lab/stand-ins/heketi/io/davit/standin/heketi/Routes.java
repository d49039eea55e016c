package io.davit.standin.heketi;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Heketi's REST calls. */
record Routes(Database database, Jobs jobs, Backend backend, Version version) {
  private static final int MAX_BRICKS = 32;
  private static final String NO_ROUTE = "Invalid path or request";
  private static final Pattern ID = Pattern.compile("(?<=\\w/)[A-Fa-f0-9]+(?=/|$)");

  Reply serve(String method, String path, String body) {
    Matcher matcher = ID.matcher(path);
    String id = matcher.find() ? matcher.group() : "";
    Refusal.when(
        (path.equals("/operations") && !version.tracksOperations())
            || (path.startsWith("/operations/") && !version.listsOperations()),
        404,
        NO_ROUTE);
    synchronized (database) {
      return switch (method + " " + matcher.replaceFirst("{id}")) {
        case "GET /clusters" -> Reply.json(Map.of("clusters", database.clusterIds()));
        case "GET /clusters/{id}" -> Reply.json(database.describeCluster(id));
        case "GET /nodes/{id}" -> Reply.json(database.describeNode(id));
        case "GET /volumes" -> Reply.json(database.describeVolumes());
        case "GET /volumes/{id}" -> Reply.json(database.describeVolume(id));
        case "POST /volumes" -> create(Order.read(body));
        case "POST /volumes/{id}/expand" -> expand(id, Order.readExpansion(body));
        case "DELETE /volumes/{id}" -> delete(database.volume(id));
        case "GET /queue/{id}" -> jobs.poll(id);
        case "GET /operations" -> Reply.json(jobs.describeCounts());
        case "GET /operations/pending" -> Reply.json(jobs.describeOperations());
        case "GET /operations/pending/{id}" -> Reply.json(jobs.describeOperation(id));
        case "GET /db/dump" -> Reply.json(dump());
        default -> Reply.text(404, NO_ROUTE);
      };
    }
  }

  private Object dump() {
    return Map.of(
        "volumeentries", database.dumpVolumes(),
        "brickentries", Map.of(),
        "pendingoperations", jobs.dumpOperations());
  }

  private Reply create(Order order) {
    database.requireClusters(order.clusters());
    return jobs.start(
        () -> {
          HeketiVolume volume = database.allocate(order);
          return new Jobs.Plan(
              "create",
              volume.id(),
              () -> {
                if (volume.durability().equals("replicate:1")) {
                  // Heketi passes the count on, and Gluster's command line refuses it.
                  throw new IllegalStateException("replica count should be greater than 1");
                }
                backend.create(volume);
              },
              () -> database.put(volume.withPending(false)),
              () -> database.remove(volume.id()));
        });
  }

  /** The volume is not marked and its size changes only at the end, so a repeat grows it twice. */
  private Reply expand(String id, long gib) {
    HeketiVolume volume = database.volume(id);
    return jobs.start(
        () -> {
          Refusal.when(
              database.bricks(volume) + volume.bricksInASet() > MAX_BRICKS,
              500,
              "Failed to allocate volume expansion: Maximum number of bricks reached.");
          Refusal.when(
              !database.hasRoom(volume.cluster(), gib),
              500,
              "Failed to allocate volume expansion: No space");
          String[] shape = volume.durability().split(":");
          Refusal.when(
              shape.length == 3 && gib < Integer.parseInt(shape[1]),
              500,
              "Failed to allocate volume expansion: "
                  + "Minimum brick size limit reached.  Out of space.");
          return new Jobs.Plan(
              "expand",
              id,
              () -> backend.expand(volume, gib),
              () -> database.grow(id, gib),
              () -> {});
        });
  }

  private Reply delete(HeketiVolume volume) {
    Refusal.when(
        volume.name().equals("heketidbstorage"),
        409,
        "Cannot delete volume containing the Heketi database");
    return jobs.start(
        () -> {
          Refusal.when(
              version.refusesASecondDelete() && (volume.pending() || jobs.worksOn(volume.id())),
              500,
              "Failed to set up volume delete: "
                  + "The target exists, contains other items, or is in use.");
          if (version.hidesAVolumeDuringItsDelete()) {
            database.put(volume.withPending(true));
          }
          int snapshots = database.snapshots(volume.id());
          return new Jobs.Plan(
              "delete",
              volume.id(),
              () -> {
                if (snapshots > 0) {
                  throw new IllegalStateException(
                      version.snapshotRefusal(volume.name(), snapshots));
                }
                backend.delete(volume);
              },
              () -> database.remove(volume.id()),
              () -> database.put(volume));
        });
  }
}
