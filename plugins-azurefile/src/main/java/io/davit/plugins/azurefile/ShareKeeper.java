package io.davit.plugins.azurefile;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.ShareTuning;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Waiting;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Changes shares on behalf of volumes. Each change follows a read under the share's lock, because
 * Azure would let a blind write lower a quota or drop another volume's mark.
 */
final class ShareKeeper {
  /**
   * The share that a volume asks for, and the id under which it is marked there.
   *
   * @param common whether the class names the share, which may then exist and have other users
   * @param namespace the claim's, if a tenant's choice of names went into the share's
   * @param copy what is to fill a new share, unless it stays empty
   * @param found whether the share has been seen, and so must not be made anew
   */
  record ShareRequest(
      String share,
      boolean common,
      String user,
      Optional<String> namespace,
      Optional<CopyMark> copy,
      boolean found) {}

  private static final int MOST_NAMED_SNAPSHOTS = 5;

  private final Host host;
  private final Locks locks;

  @Inject
  ShareKeeper(Host host, Locks locks) {
    this.host = host;
    this.locks = locks;
  }

  /**
   * Creates or joins a share, and returns it.
   *
   * @param beforeChange runs once a read has shown that the share can be used, and before the write
   *     that marks it. It does not run for a share that has the mark, which was only found
   */
  Share acquire(
      Shares shares,
      ShareRequest asked,
      int quotaGib,
      ShareTuning tuning,
      Request request,
      Runnable beforeChange) {
    ShareMarks created = ShareMarks.createdBy(host.installationId());
    ShareMarks marks =
        asked
            .copy()
            .map(copy -> created.awaiting(asked.user(), copy))
            .orElseGet(() -> created.withUser(asked.user(), host.installationId()));
    Share wanted =
        new Share(
            asked.share(),
            quotaGib,
            asked.namespace().map(marks::forNamespace).orElse(marks).metadata());
    return locks.call(
        lock(shares, asked.share()),
        () -> {
          Backoff backoff = Waiting.backoff(request);
          while (true) {
            Optional<Share> existing = shares.find(asked.share());
            if (existing.isEmpty() && asked.found()) {
              throw vanished(shares, asked.share());
            }
            existing.ifPresent(share -> refuseIfDifferent(shares, share, asked, quotaGib));
            if (existing
                .filter(share -> new ShareMarks(share.metadata()).hasUser(asked.user()))
                .isEmpty()) {
              beforeChange.run();
            }
            if (existing.isPresent()) {
              return asked.copy().isPresent()
                  ? existing.get()
                  : join(shares, existing.get(), asked, quotaGib);
            }
            try {
              shares.create(wanted, tuning);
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

  private static void refuseIfDifferent(
      Shares shares, Share share, ShareRequest asked, int quotaGib) {
    ShareMarks marks = new ShareMarks(share.metadata());
    if (marks.isUnfinished() && asked.copy().isEmpty()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "share %s in account %s is a copy that has not ended", share.name(), shares.account());
    }
    if ((!asked.common() || asked.copy().isPresent()) && !marks.isHeldBy(asked.user())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "account %s has a share %s that was not made for this volume",
          shares.account(), share.name());
    }
    if (marks.isDavits() && !marks.namespace().equals(asked.namespace())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "shareName gives %s, which account %s holds for another namespace or class: choose another name for the claim or the share",
          share.name(), shares.account());
    }
    if (!asked.common() && share.quotaGib() < quotaGib) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "this volume's share %s exists with %dGi, not %dGi",
          share.name(), share.quotaGib(), quotaGib);
    }
  }

  private Share join(Shares shares, Share share, ShareRequest asked, int quotaGib) {
    ShareMarks marks = new ShareMarks(share.metadata());
    ShareMarks joined = marks.withUser(asked.user(), host.installationId());
    if (marks.isDavits() && !joined.equals(marks)) {
      shares.setMetadata(share.name(), joined.metadata());
    }
    return raise(shares, share, quotaGib);
  }

  /** Hands a share that has been filled to its volume. */
  void finishCopy(Shares shares, String name, CopyMark copy, String user) {
    locks.run(
        lock(shares, name),
        () -> {
          ShareMarks marks =
              shares
                  .find(name)
                  .map(share -> new ShareMarks(share.metadata()))
                  .filter(now -> now.copy().equals(Optional.of(copy)))
                  .orElseThrow(() -> vanished(shares, name));
          shares.setMetadata(name, marks.finished(user, host.installationId()).metadata());
        });
  }

  private static StorageException vanished(Shares shares, String name) {
    return ErrorKind.BUSY.error(
        "share %s has gone from account %s, and must be copied again", name, shares.account());
  }

  /** Makes a share at least this large, and returns it. */
  Share grow(Shares shares, String name, Optional<String> user, int quotaGib) {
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
          if (!new ShareMarks(share.metadata()).mayServe(user)) {
            throw ErrorKind.NOT_FOUND.error(
                "share %s in account %s serves other volumes, and not the one whose handle ends in %s",
                name, shares.account(), user.orElse(""));
          }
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
   *
   * @param snapshots whether snapshots that others took may go with it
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
          if (user.filter(id -> marks.isOnlyUser(id) || marks.awaits(id)).isPresent()) {
            delete(shares, name, snapshots);
            return Optional.empty();
          }
          user.filter(marks::hasUser).ifPresent(id -> leave(shares, name, marks, id));
          return Optional.of(
              "share %s in account %s is kept: %s"
                  .formatted(
                      name,
                      shares.account(),
                      marks.isDavits() ? "other volumes may use it" : "Davit did not create it"));
        });
  }

  /** Azure itself refuses while there are snapshots, so only then are they looked at. */
  private static void delete(Shares shares, String name, boolean withOthersSnapshots) {
    try {
      shares.delete(name, false);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.IN_USE) {
        throw e;
      }
      refuseForOwnSnapshots(shares, name);
      if (!withOthersSnapshots) {
        throw e;
      }
      shares.delete(name, true);
    }
  }

  private static void refuseForOwnSnapshots(Shares shares, String share) {
    List<String> own = new ArrayList<>();
    for (ShareSnapshot snapshot : shares.snapshots(Optional.of(share))) {
      SnapshotMarks.of(snapshot).name().ifPresent(name -> own.add(name + " of " + snapshot.time()));
    }
    if (!own.isEmpty()) {
      int named = Math.min(own.size(), MOST_NAMED_SNAPSHOTS);
      throw ErrorKind.IN_USE.error(
          "share %s in account %s is kept, because Azure would delete its snapshots with it. Delete them first: %s%s",
          share,
          shares.account(),
          String.join(", ", own.subList(0, named)),
          named < own.size() ? " and " + (own.size() - named) + " more" : "");
    }
  }

  /** Works whether Azure replaces a share's metadata or merges the new into the old. */
  private static void leave(Shares shares, String name, ShareMarks marks, String user) {
    shares.setMetadata(name, marks.withoutUser(user).metadata());
    shares
        .find(name)
        .map(share -> new ShareMarks(share.metadata()))
        .filter(now -> now.hasUser(user))
        .ifPresent(now -> shares.setMetadata(name, now.withUserLeft(user).metadata()));
  }

  static String lock(Shares shares, String share) {
    return "share/" + shares.account() + "/" + share;
  }
}
