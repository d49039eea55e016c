package io.davit.plugins.azurefile;

import static io.davit.plugins.azurefile.ClassParameters.ACCOUNT;
import static io.davit.plugins.azurefile.ClassParameters.FILE_ENDPOINT;
import static io.davit.plugins.azurefile.ClassParameters.RESOURCE_GROUP;
import static io.davit.plugins.azurefile.ClassParameters.SHARE;
import static io.davit.plugins.azurefile.ClassParameters.SUBSCRIPTION;

import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.Parameters;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.SnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Tree;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds snapshots by their marks and by their handles. */
final class ShareSnapshotLister implements SnapshotLister {
  private final Host host;
  private final CredentialSource credentials;
  private final Connections connections;
  private final ShareLister lister;

  @Inject
  ShareSnapshotLister(
      Host host, CredentialSource credentials, Connections connections, ShareLister lister) {
    this.host = host;
    this.credentials = credentials;
    this.connections = connections;
    this.lister = lister;
  }

  @Override
  public List<ListedVolume> listSnapshots(ListRequest request) {
    return lister.inEachAccount(request, this::snapshotsIn);
  }

  @Override
  public boolean snapshotExists(SnapshotRequest request) {
    SnapshotHandle handle = SnapshotHandle.of(request.snapshot());
    ShareVolume source = new ShareVolume(request.snapshot().source());
    return connections.withShares(request, source, shares -> lasting(shares, handle).isPresent());
  }

  /** Also finds one that Davit did not take, so that it can be imported and restored. */
  @Override
  public Optional<Snapshot> findSnapshot(FindSnapshotRequest request) {
    return SnapshotHandle.parse(request.handle())
        .filter(
            handle -> request.parameters().find(ACCOUNT).map(handle.account()::equals).orElse(true))
        .flatMap(handle -> credentials.use(request, found -> find(request, found, handle)));
  }

  private Optional<Snapshot> find(ListRequest request, Credentials found, SnapshotHandle handle) {
    Parameters parameters = request.parameters();
    String account = handle.account();
    Volume.Builder source = Volume.builder(AzureFilePlugin.INFO.driverName());
    if (found instanceof AccountKey key) {
      if (!parameters.isSet(ACCOUNT) && !key.account().equals(account)) {
        return Optional.empty();
      }
      source.attribute(
          FILE_ENDPOINT.name(), connections.fileEndpoint(account, parameters).toString());
      return describe(connections.shares(key, account, parameters, request), handle, source);
    }
    ResourceGroup group = ((CloudConfig) found).group(parameters);
    source
        .attribute(SUBSCRIPTION.name(), group.subscription())
        .attribute(RESOURCE_GROUP.name(), group.name())
        .attributes(ClassParameters.namedEndpoint(parameters));
    return describe(connections.accounts(group, request).shares(account), handle, source);
  }

  private static Optional<Snapshot> describe(
      Shares shares, SnapshotHandle handle, Volume.Builder source) {
    Optional<SnapshotMarks> found = lasting(shares, handle).map(SnapshotMarks::of);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    SnapshotMarks marks = found.get();
    String path = Tree.join(handle.share(), marks.folder());
    source
        .handle(
            marks
                .user()
                .map(user -> ShareVolume.handle(handle.account(), handle.share(), user))
                .orElse(AzureFileSource.HANDLE_PREFIX + Names.digest(handle.account() + path, 32)))
        .name(handle.share())
        .sizeBytes(
            marks
                .sizeBytes()
                .or(() -> shares.find(handle.share()).map(Share::sizeBytes))
                .orElse(0L))
        .attribute(ACCOUNT.name(), handle.account())
        .attribute(SHARE.name(), path);
    return Optional.of(
        Snapshot.builder(handle.toString(), source.build(), handle.time().instant())
            .name(marks.name().orElse(""))
            .build());
  }

  private static Optional<ShareSnapshot> lasting(Shares shares, SnapshotHandle handle) {
    return shares
        .findSnapshot(handle.share(), handle.time())
        .filter(snapshot -> !SnapshotMarks.of(snapshot).isTemporary());
  }

  private Stream<ListedVolume> snapshotsIn(Shares shares) {
    return shares.snapshots(Optional.empty()).stream()
        .filter(snapshot -> SnapshotMarks.of(snapshot).isTakenBy(host.installationId()))
        .map(snapshot -> listed(shares.account(), snapshot));
  }

  private static ListedVolume listed(String account, ShareSnapshot snapshot) {
    SnapshotMarks marks = SnapshotMarks.of(snapshot);
    String handle = new SnapshotHandle(account, snapshot.share(), snapshot.time()).toString();
    ListedVolume listed = ListedVolume.of(handle, marks.name().orElse(handle));
    return marks.isTemporary()
        ? listed.withDamage(
            "it is the temporary snapshot of a clone, and can go once that has ended")
        : listed;
  }
}
