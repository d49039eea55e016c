package io.davit.plugins.azurefile;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Request;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.ShareProvisioner.Located;
import io.davit.plugins.azurefile.copy.Pace;
import io.davit.plugins.azurefile.copy.TreeCopy;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.SnapshotTime;
import io.davit.plugins.azurefile.model.Tree;
import jakarta.inject.Inject;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Restores and clones. Azure cannot make a share from a snapshot, so a new share is placed like any
 * other and filled file by file. It gets its volume's mark only when it is whole.
 */
final class ShareCopier implements Restorer, Cloner {
  /** The name of a clone's temporary snapshot, stored before that is taken. */
  private static final String TEMPORARY = "v1.temporary";

  /** Its time, stored before any share is marked with it. */
  private static final String TEMPORARY_TIME = "v1.temporaryTime";

  /**
   * What is copied.
   *
   * @param request has the Secret that reaches it
   * @param pin returns the snapshot to copy from, and is asked only before the share is made
   */
  private record Origin(
      String handle, Request request, ShareVolume volume, Supplier<SnapshotTime> pin) {}

  private final Host host;
  private final Connections connections;
  private final ShareProvisioner provisioner;
  private final ShareKeeper keeper;
  private final SnapshotKeeper snapshots;
  private final Pace pace;

  @Inject
  ShareCopier(
      Host host,
      Connections connections,
      ShareProvisioner provisioner,
      ShareKeeper keeper,
      SnapshotKeeper snapshots,
      Pace pace) {
    this.host = host;
    this.connections = connections;
    this.provisioner = provisioner;
    this.keeper = keeper;
    this.snapshots = snapshots;
    this.pace = pace;
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    SnapshotHandle handle = SnapshotHandle.of(request.source().snapshot());
    ShareVolume volume = new ShareVolume(request.source().snapshot().source());
    Supplier<SnapshotTime> pin =
        () ->
            connections
                .withShares(
                    request.source(),
                    volume,
                    shares -> shares.findSnapshot(handle.share(), handle.time()))
                .orElseThrow(() -> ErrorKind.NOT_FOUND.error("Azure has no snapshot %s", handle))
                .time();
    return copy(request, new Origin(handle.toString(), request.source(), volume, pin));
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    Volume source = request.source().volume();
    ShareVolume volume = new ShareVolume(source);
    volume.requireOwnHandle();
    String name = SnapshotMarks.nameForClone(new ShareOrder(request, host).wanted());
    Supplier<SnapshotTime> pin =
        () -> connections.withShares(request.source(), shares -> temporary(request, shares, name));
    ProvisionResult result =
        copy(request, new Origin(source.handle(), request.source(), volume, pin));
    try {
      removeTemporary(request, name);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.IN_USE) {
        throw e;
      }
      // Azure Backup locks the accounts that it protects, which must not cost a whole clone.
      request.notice("the clone is whole, but its temporary snapshot stays: " + e.getMessage());
    }
    return result;
  }

  @Override
  public void abandonClone(CloneRequest request) {
    request.recall(TEMPORARY).ifPresent(name -> removeTemporary(request, name));
  }

  /**
   * Returns the snapshot that this intent has taken, or takes it. It is not looked up by its name:
   * listings are scarce, and one that an earlier clone of this name had to leave holds older data.
   */
  private SnapshotTime temporary(CloneRequest request, Shares shares, String name) {
    Volume source = request.source().volume();
    String share = new ShareVolume(source).share();
    Optional<SnapshotTime> known =
        request
            .recall(TEMPORARY_TIME)
            .flatMap(SnapshotTime::parse)
            .filter(time -> shares.findSnapshot(share, time).isPresent());
    if (known.isPresent()) {
      return known.get();
    }
    if (request.recall(TEMPORARY).isPresent()) {
      // Those of unanswered tries must not pile up.
      snapshots.removeNamed(shares, share, name);
    }
    request.remember(TEMPORARY, name);
    SnapshotTime time = snapshots.takeAnother(shares, source, name);
    request.remember(TEMPORARY_TIME, time.toString());
    return time;
  }

  private void removeTemporary(CloneRequest request, String name) {
    ShareVolume volume = new ShareVolume(request.source().volume());
    connections.onShares(
        request.source(), volume, shares -> snapshots.removeNamed(shares, volume.share(), name));
  }

  private ProvisionResult copy(ProvisionRequest request, Origin origin) {
    ShareOrder order = new ShareOrder(request, host);
    if (!order.path().equals(order.wanted().share())) {
      throw ErrorKind.UNSUPPORTED.error(
          "a copy needs a share of its own, and the class's folderName asks for a folder of an existing one");
    }
    Located target = provisioner.locate(order).orElseGet(() -> create(order, origin));
    ShareMarks marks = new ShareMarks(target.share().metadata());
    String user = order.wanted().user();
    CopyMark mark =
        marks
            .copy()
            .filter(copy -> copy.isOf(origin.handle()) && marks.isHeldBy(user))
            .orElseThrow(
                () ->
                    ErrorKind.ALREADY_EXISTS.error(
                        "account %s has a share %s that is not this copy, which needs a new share%s",
                        target.shares().account(),
                        target.share().name(),
                        order.wanted().common() ? ": use a class without shareName" : ""));
    if (marks.isUnfinished()) {
      fill(request, origin, target, mark);
      keeper.finishCopy(target.shares(), target.share().name(), mark, user);
    }
    return provisioner.place(order.foundIn(target.shares().account()));
  }

  private Located create(ShareOrder order, Origin origin) {
    provisioner.place(order.forCopy(CopyMark.begin(origin.handle(), origin.pin().get())));
    // A new order recalls the account that has just been chosen.
    return provisioner
        .locate(new ShareOrder(order.request(), host))
        .orElseThrow(
            () ->
                ErrorKind.BUSY.error("the new share %s is not there yet", order.wanted().share()));
  }

  private void fill(ProvisionRequest request, Origin origin, Located target, CopyMark mark) {
    Tree from =
        new Tree(
            connections.files(origin.request(), origin.volume()),
            origin.volume().share(),
            Optional.of(mark.time()),
            origin.volume().folder());
    Tree to = new Tree(target.files().get(), target.share().name(), Optional.empty(), "");
    new TreeCopy(connections.copier(from, to, request), request, mark.run(), pace).advance();
  }
}
