package io.davit.plugins.azurefile;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Waiting;
import java.util.Optional;

/**
 * Changes shares on behalf of volumes. Each change follows a read under the share's lock, because
 * Azure would let a blind write lower a quota or drop another volume's mark.
 */
final class ShareKeeper {
  /**
   * A volume's wish for a share.
   *
   * @param common whether the class names the share, which may then exist and have other users
   */
  record Wish(String share, boolean common, String user) {}

  private final Host host;
  private final Locks locks;

  ShareKeeper(Host host, Locks locks) {
    this.host = host;
    this.locks = locks;
  }

  /**
   * Creates or joins a share, and returns it.
   *
   * @param beforeChange runs once a read has shown that the wish can be met, and before any write
   */
  Share acquire(Shares shares, Wish wish, int quotaGib, Request request, Runnable beforeChange) {
    ShareMarks marks =
        ShareMarks.createdBy(host.installationId()).withUser(wish.user(), host.installationId());
    Share wanted = new Share(wish.share(), quotaGib, marks.metadata());
    return locks.call(
        lock(shares, wish.share()),
        () -> {
          Backoff backoff = Waiting.backoff(request);
          while (true) {
            Optional<Share> existing = shares.find(wish.share());
            existing.ifPresent(share -> refuseIfDifferent(shares, share, wish, quotaGib));
            beforeChange.run();
            if (existing.isPresent()) {
              return join(shares, existing.get(), wish, quotaGib);
            }
            try {
              shares.create(wanted);
              return wanted;
            } catch (StorageException e) {
              if (e.kind() != ErrorKind.ALREADY_EXISTS) {
                throw e;
              }
              Waiting.pause(request, backoff.next(), e.getMessage());
            }
          }
        });
  }

  private static void refuseIfDifferent(Shares shares, Share share, Wish wish, int quotaGib) {
    ShareMarks marks = new ShareMarks(share.metadata());
    if (!wish.common() && !marks.hasUser(wish.user())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "account %s has a share %s that was not made for this volume",
          shares.account(), share.name());
    }
    if (!wish.common() && share.quotaGib() < quotaGib) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "this volume's share %s exists with %dGi, not %dGi",
          share.name(), share.quotaGib(), quotaGib);
    }
  }

  private Share join(Shares shares, Share share, Wish wish, int quotaGib) {
    ShareMarks marks = new ShareMarks(share.metadata());
    ShareMarks joined = marks.withUser(wish.user(), host.installationId());
    if (marks.isDavits() && !joined.equals(marks)) {
      shares.setMetadata(share.name(), joined.metadata());
    }
    return raise(shares, share, quotaGib);
  }

  /** Makes a share at least this large, and returns it. */
  Share grow(Shares shares, String name, int quotaGib) {
    return locks.call(
        lock(shares, name),
        () -> {
          Share share =
              shares
                  .find(name)
                  .orElseThrow(
                      () ->
                          ErrorKind.NOT_FOUND.error(
                              "account %s has no share %s", shares.account(), name));
          return raise(shares, share, quotaGib);
        });
  }

  private static Share raise(Shares shares, Share share, int quotaGib) {
    if (share.quotaGib() >= quotaGib) {
      return share;
    }
    shares.setQuota(share.name(), quotaGib);
    return new Share(share.name(), quotaGib, share.metadata());
  }

  /**
   * Takes a volume off a share, which goes with its last user. Returns what the user should know if
   * this did not delete it.
   */
  Optional<String> release(Shares shares, String name, Optional<String> user, boolean snapshots) {
    return locks.call(
        lock(shares, name),
        () -> {
          Optional<Share> share = shares.find(name);
          if (share.isEmpty()) {
            return Optional.of(
                "share %s was gone already, or account %s has moved to another resource group and still holds it"
                    .formatted(name, shares.account()));
          }
          ShareMarks marks = new ShareMarks(share.get().metadata());
          if (user.filter(marks::isOnlyUser).isPresent()) {
            shares.delete(name, snapshots);
            return Optional.empty();
          }
          user.filter(marks::hasUser)
              .ifPresent(id -> shares.setMetadata(name, marks.withoutUser(id).metadata()));
          return Optional.of(
              "share %s in account %s is kept: %s"
                  .formatted(
                      name,
                      shares.account(),
                      marks.isDavits() ? "other volumes may use it" : "Davit did not create it"));
        });
  }

  private static String lock(Shares shares, String share) {
    return "share/" + shares.account() + "/" + share;
  }
}
