package io.davit.plugins.iscsi.pool;

import io.davit.api.AccessMode;
import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.plugins.iscsi.lun.InitiatorName;
import io.davit.plugins.iscsi.lun.IscsiName;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import io.davit.plugins.iscsi.pool.VolumeRecord.Attachment;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Decides on the target host which nodes may log in: one writer, or any number of readers. */
public final class Fencing implements Attacher {
  private final Host host;
  private final TargetHosts hosts;
  private final InitiatorName initiatorName;

  @Inject
  Fencing(Host host, TargetHosts hosts, InitiatorName initiatorName) {
    this.host = host;
    this.hosts = hosts;
    this.initiatorName = initiatorName;
  }

  @Override
  public String nodeIdentity() {
    return initiatorName.read();
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    Lun lun = Lun.of(request.volume());
    Optional<PoolVolume> volume = hosts.find(request);
    if (volume.isEmpty()) {
      request.notice(
          lun
              + " is on a target that Davit does not manage, so it cannot be fenced: nothing here stops a second node from writing");
      return Map.of();
    }
    String initiator =
        initiatorOf(request)
            .map(IscsiName::parse)
            .orElseThrow(
                () ->
                    ErrorKind.NOT_FOUND.error(
                        "node %s has reported no initiator name: is open-iscsi installed there?",
                        request.nodeName()));
    Pool.retrying(request, () -> admit(request, volume.get(), initiator));
    return Map.of();
  }

  @Override
  public void detach(AttachRequest request) {
    Optional<PoolVolume> found =
        request.forced() ? Optional.of(hosts.get(request, "fenced")) : hosts.find(request);
    found.ifPresent(
        volume ->
            Pool.retrying(
                request, () -> volume.find().map(survey -> evict(request, volume, survey))));
  }

  private static Optional<String> initiatorOf(AttachRequest request) {
    return Lun.of(request.volume()).initiatorName().or(request::nodeIdentity);
  }

  private VolumeRecord admit(AttachRequest request, PoolVolume volume, String initiator) {
    Survey survey = volume.get();
    VolumeRecord record = survey.record().orElseThrow();
    List<Attachment> all = new ArrayList<>(record.attachments());
    Set<AccessMode> modes = request.volume().accessModes();
    boolean readOnly = request.readOnly() || modes.equals(Set.of(AccessMode.READ_ONLY_MANY));
    for (Attachment earlier : List.copyOf(all)) {
      if (earlier.isOf(host.installationId(), request.nodeName())) {
        if (!earlier.initiator().equals(initiator)) {
          throw ErrorKind.IN_USE.error(
              "node %s is attached as %s, and now says that it is %s: detach it first",
              earlier.node(), earlier.initiator(), initiator);
        }
        // A node that was let in to write may still be doing so.
        readOnly &= earlier.readOnly();
        all.remove(earlier);
      }
    }
    Attachment wanted =
        new Attachment(host.installationId(), request.nodeName(), initiator, readOnly);
    all.forEach(other -> checkCompatible(wanted, other, modes));
    withoutFenceOn(request, record).forEach(other -> checkNotFenced(wanted, other));
    all.add(wanted);
    if (!readOnly) {
      record = CopyJob.requireUnread(volume.pool(), record, "attached for writing");
    }
    List<Attachment> fenced = new ArrayList<>(record.fenced());
    fenced.removeIf(other -> other.initiator().equalsIgnoreCase(initiator));
    return apply(volume, survey, record.withNodes(all, fenced));
  }

  /**
   * A fenced node keeps trying to log in. Admitting another node with the same initiator name would
   * let it in again.
   */
  private static void checkNotFenced(Attachment wanted, Attachment fenced) {
    if (wanted.isTwinOf(fenced)) {
      throw ErrorKind.IN_USE.error(
          "node %s has the initiator name of the fenced node %s, %s, which may still be writing: give"
              + " it another, or unmount the volume there",
          wanted.node(), fenced.node(), wanted.initiator());
    }
  }

  private void checkCompatible(Attachment wanted, Attachment other, Set<AccessMode> modes) {
    if (wanted.isTwinOf(other)) {
      throw ErrorKind.IN_USE.error(
          "the volume is attached to node %s, and node %s has the same initiator name, %s: give each"
              + " its own in /etc/iscsi/initiatorname.iscsi",
          other.node(), wanted.node(), wanted.initiator());
    }
    if (!(modes.contains(AccessMode.READ_ONLY_MANY) && wanted.readOnly() && other.readOnly())) {
      throw ErrorKind.IN_USE.error(
          "the volume is attached to node %s%s: unmount it there, or use detach --force if that node is dead",
          other.node(),
          other.installation().equals(host.installationId()) ? "" : " by another home or cluster");
    }
  }

  /**
   * Shuts a node out. Another installation's attachment may be in use, so only a forced detach
   * removes it. Two clusters may have nodes of one name, so the initiator must match if it is
   * known.
   */
  private VolumeRecord evict(AttachRequest request, PoolVolume volume, Survey survey) {
    VolumeRecord record = survey.record().orElseThrow();
    Predicate<Attachment> meant =
        each ->
            each.isOf(host.installationId(), request.nodeName())
                || (request.forced()
                    && each.node().equals(request.nodeName())
                    && initiatorOf(request).map(each.initiator()::equalsIgnoreCase).orElse(true));
    List<Attachment> left = record.attachments().stream().filter(meant.negate()).toList();
    List<Attachment> fenced =
        request.forced() ? withFenceOn(request, record, meant) : withoutFenceOn(request, record);
    if (request.forced() && fenced.stream().noneMatch(meant) && !left.isEmpty()) {
      request.notice(
          "node %s was not attached; these still are: %s"
              .formatted(
                  request.nodeName(),
                  String.join(", ", left.stream().map(Attachment::node).toList())));
    }
    if (record.deleting()) {
      return record;
    }
    try {
      // Even if the record lacks the node, an earlier try may have stopped short of the target.
      return apply(volume, survey, record.withNodes(left, fenced));
    } catch (StorageException e) {
      // The disk's file is missing. Nodes are evicted before the step that fails on that, so the
      // detach has still taken effect.
      if (e.kind() == ErrorKind.NOT_FOUND && !PoolVolume.isWhole(survey)) {
        return record;
      }
      throw e;
    }
  }

  /**
   * An installation that fences another's node by its full id has taken that node over, and will
   * say when it has let go. So the fence is noted for both.
   */
  private List<Attachment> withFenceOn(
      AttachRequest request, VolumeRecord record, Predicate<Attachment> meant) {
    Set<Attachment> fenced = new LinkedHashSet<>(record.fenced());
    for (Attachment each : record.attachments().stream().filter(meant).toList()) {
      fenced.add(each);
      if (request.nodeIdentity().isPresent()) {
        fenced.add(
            new Attachment(host.installationId(), each.node(), each.initiator(), each.readOnly()));
      }
    }
    return List.copyOf(fenced);
  }

  /** Returns the fences that are left once this installation has lifted its own on a node. */
  private List<Attachment> withoutFenceOn(AttachRequest request, VolumeRecord record) {
    List<Attachment> left = new ArrayList<>(record.fenced());
    for (Attachment own : record.fenced()) {
      if (own.isOf(host.installationId(), request.nodeName())) {
        left.removeIf(
            each -> each.node().equals(own.node()) && each.initiator().equals(own.initiator()));
      }
    }
    return left;
  }

  private static VolumeRecord apply(PoolVolume volume, Survey survey, VolumeRecord record) {
    if (!record.toText().equals(survey.text())) {
      volume.pool().save(volume.pool().changing(volume.id(), survey), record);
    }
    volume.pool().server().export(record);
    return record;
  }
}
