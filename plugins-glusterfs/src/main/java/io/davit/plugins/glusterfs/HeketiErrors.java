package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.HttpResponse;
import java.security.cert.CertPathBuilderException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns Heketi's replies into errors. Tenants read messages, so a reply goes only in the detail.
 */
final class HeketiErrors {
  private static final int QUOTED_LENGTH = 2000;

  private record Cause(Pattern text, ErrorKind kind, String message) {
    Cause(String text, ErrorKind kind, String message) {
      this(Pattern.compile(text), kind, message);
    }
  }

  private static final List<Cause> CAUSES =
      List.of(
          new Cause(
              "' already in use", ErrorKind.ALREADY_EXISTS, "Heketi has a volume of this name"),
          new Cause(
              "Maximum number of bricks",
              ErrorKind.NO_ROOM,
              "the volume would pass Heketi's max_bricks_per_volume (32 by default): each growth"
                  + " adds bricks, and more of them where the devices are short of space"),
          new Cause(
              "No space|Out of space", ErrorKind.NO_ROOM, "Heketi has no space for this size"),
          new Cause(
              "volumes and limit is",
              ErrorKind.NO_ROOM,
              "the cluster holds as many volumes as Heketi allows"),
          new Cause(
              "No nodes in cluster|No online storage devices|disabled all volume types"
                  + "|does not support requested volume type",
              ErrorKind.NO_ROOM,
              "the cluster has no storage online for file volumes"),
          new Cause(
              "The target exists, contains other items",
              ErrorKind.BUSY,
              "Heketi has other work on this volume"),
          new Cause(
              "smaller than the minimum",
              ErrorKind.OUT_OF_RANGE,
              "the size is below Heketi's minimum"),
          new Cause("No clusters configured", ErrorKind.NO_ROOM, "Heketi has no cluster"));

  private HeketiErrors() {}

  /** Tells Heketi's own answer from a proxy's, which proves nothing about a volume. */
  static boolean isUnknownId(HttpResponse reply) {
    return reply.status() == 404 && reply.text().startsWith("Id not found");
  }

  /**
   * Explains why a job was not started. Only after an unknown outcome may it have started anyway.
   */
  static StorageException notStarted(HttpResponse reply) {
    String text = excerpt(reply);
    int status = reply.status();
    boolean planningFailed = status == 500 && text.matches("(?s)Failed to (allocate|set up) .*");
    if (planningFailed || status == 400) {
      for (Cause cause : CAUSES) {
        if (cause.text().matcher(text).find()) {
          return quoting(new StorageException(cause.kind(), cause.message()), reply);
        }
      }
    }
    StorageException error;
    if (isUnknownId(reply)) {
      error = ErrorKind.NOT_FOUND.error("Heketi has no such volume");
    } else if (status == 400 || status == 422) {
      error = ErrorKind.INVALID.error("Heketi refused the request as invalid");
    } else if (status == 409) {
      error = ErrorKind.IN_USE.error("Heketi keeps its database or block volumes on this volume");
    } else if (status == 503 && text.contains("maintenance")) {
      error = ErrorKind.UNAVAILABLE.error("Heketi is in maintenance mode");
    } else if (planningFailed) {
      error = ErrorKind.FAILED.error("Heketi could not plan the work");
    } else if (status >= 300 && status < 500) {
      return unexpected(reply);
    } else {
      error = ErrorKind.OUTCOME_UNKNOWN.error("Heketi's answer (HTTP %d) is unclear", status);
    }
    return quoting(error, reply);
  }

  static StorageException jobFailed(HttpResponse reply) {
    return quoting(ErrorKind.FAILED.error("Heketi's job failed on the Gluster servers"), reply);
  }

  /**
   * Heketi 6 to 8 look for snapshots first. Later ones stop the volume before Gluster can refuse,
   * and version 9 does not pass on what Gluster said.
   */
  static StorageException deleteFailed(HttpResponse reply) {
    String text = excerpt(reply);
    String snapshots = "the volume has Gluster snapshots: delete them first";
    String restart = "\"gluster volume start\" makes it usable again";
    StorageException error;
    if (text.matches(".*contains \\d+ snapshots.*")) {
      error = ErrorKind.IN_USE.error("%s", snapshots);
    } else if (text.matches(".*as it has \\d+ snapshots.*")) {
      error = ErrorKind.IN_USE.error("%s. Heketi has stopped the volume; %s", snapshots, restart);
    } else {
      error =
          ErrorKind.FAILED.error(
              "Heketi's job failed on the Gluster servers, as it does for a volume with snapshots or"
                  + " while a server is down. Heketi may have left it stopped; %s",
              restart);
    }
    return quoting(error, reply);
  }

  /** Names the parameter to change if the server's certificate is of an unknown authority. */
  static StorageException explainingTls(StorageException error, boolean hasOwnAuthority) {
    boolean untrusted =
        Stream.<Throwable>iterate(error, Objects::nonNull, Throwable::getCause)
            .anyMatch(CertPathBuilderException.class::isInstance);
    if (!untrusted) {
      return error;
    }
    return error
        .kind()
        .error(
            "Heketi's certificate is not from an authority that %s: put its authority's PEM"
                + " certificate in the parameter restca",
            hasOwnAuthority ? "restca holds" : "Java trusts")
        .withDetail(error.getMessage());
  }

  static StorageException unexpected(HttpResponse reply) {
    return quoting(
        ErrorKind.UNAVAILABLE.error(
            "the answer from resturl (HTTP %d) is not one that a working Heketi gives",
            reply.status()),
        reply);
  }

  static StorageException quoting(StorageException error, HttpResponse reply) {
    return error.withDetail("HTTP " + reply.status() + ": " + excerpt(reply));
  }

  private static String excerpt(HttpResponse reply) {
    String text = reply.text();
    return text.substring(0, Math.min(text.length(), QUOTED_LENGTH))
        .replaceAll("\\p{Cntrl}+", " ")
        .strip();
  }
}
