package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.Archives;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.ImportOptions;
import io.davit.core.claims.InputException;
import io.davit.core.internal.archive.ArchiveRules;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.UnfinishedImport;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Exports and imports a cluster's claims, each through a pod of its own. */
public record ClusterArchives(ClaimContext context) implements Archives {
  static void noteUnfinishedImport(ClaimContext context, ClaimObject claim, VolumeObject volume) {
    UnfinishedImport last = new UnfinishedImport(claim, volume);
    if (last.isMarked()) {
      context
          .listener()
          .notice(
              "the last import into claim %s did not finish; %s"
                  .formatted(claim.ref(), last.howToAccept()));
    }
  }

  @Override
  public void exportClaim(ObjectRef ref, OutputStream out) {
    ClaimObject claim = context.lookup().claim(ref);
    VolumeObject volume = context.lookup().volume(claim);
    noteUnfinishedImport(context, claim, volume);
    try (PodTransfer transfer = new PodTransfer(context, ref, false)) {
      if (claim.accessModes().contains(AccessMode.READ_WRITE_ONCE_POD)) {
        Optional<String> user = transfer.job.otherUser(ref, true);
        if (user.isPresent()) {
          throw new InputException(
              ErrorKind.IN_USE,
              "claim %s is %s, and ReadWriteOncePod allows no second pod: take a snapshot and export with --snapshot"
                  .formatted(ref, user.get()));
        }
      }
      transfer.mount(claim, Optional.of(volume));
      rules(context, ref)
          .export(
              () -> transfer.job.otherUser(ref, false),
              () -> transfer.connect(Optional.empty(), false).writeTo(out));
    } catch (IOException e) {
      throw ArchiveRules.failure("export", e);
    }
  }

  @Override
  public void exportSnapshot(ObjectRef claim, String name, OutputStream out) {
    ClaimLookup lookup = context.lookup();
    SnapshotObject snapshot = lookup.readySnapshot(ObjectRef.of(claim.namespace(), name));
    if (!snapshot.claim().equals(Optional.of(claim))) {
      throw new InputException(
          ClaimRefusals.strangeSnapshot(snapshot.ref(), snapshot.claim(), claim));
    }
    try (PodTransfer transfer = new PodTransfer(context, claim, false)) {
      TemporaryCopy.removeLeftovers(context, claim.namespace());
      // A copy of a running file system has a journal to replay, which takes a writer.
      ClaimSpec spec =
          ClaimSpec.builder(transfer.job.name())
              .fromSnapshot(name)
              .accessModes(AccessMode.READ_WRITE_ONCE)
              .build();
      ObjectNode temporary = new NewClaim(lookup, spec).object();
      transfer.mountTemporary(
          temporary,
          lookup.content(snapshot).driver(),
          lookup.findClaim(claim).flatMap(lookup::findVolume));
      transfer.connect(Optional.empty(), false).writeTo(out);
    } catch (IOException e) {
      throw ArchiveRules.failure("export", e);
    }
  }

  @Override
  public void importInto(ObjectRef ref, InputStream in, ImportOptions options) {
    ClaimLookup lookup = context.lookup();
    ClaimObject claim = lookup.claim(ref);
    Optional<VolumeObject> bound =
        lookup.waitsForPod(claim) ? Optional.empty() : Optional.of(lookup.volume(claim));
    ArchiveRules rules = rules(context, ref);
    boolean readOnly =
        claim.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY))
            || bound.filter(volume -> volume.spec().at("/csi/readOnly").asBoolean()).isPresent();
    rules.checkImport(readOnly, claim.volumeMode(), options);
    Instant asked = Instant.now();
    try (PodTransfer transfer = new PodTransfer(context, ref, true)) {
      // The consent was not given for what that pod writes.
      if (claim.annotation(UnfinishedImport.CONSENT).isPresent()
          && transfer.job.hasWritingApplication(ref)) {
        patchWithoutConsent(claim, new Patch());
      }
      requireAlone(transfer, rules);
      bound.ifPresent(
          volume -> requireConsent(new UnfinishedImport(claim, volume), options, asked));
      transfer.mount(claim, bound);
      // Only now is every other import either over or to be seen.
      requireAlone(transfer, rules);
      ClaimObject now = new ClaimObject(lookup.again(ApiResource.CLAIM, claim));
      UnfinishedImport last = new UnfinishedImport(now, lookup.volume(now));
      requireConsent(last, options, asked);
      transfer
          .connect(Optional.of(options), last.isMarked())
          .readFrom(
              in,
              () -> {
                requireAlone(transfer, rules);
                mark(claim, last.beginning(Instant.now()));
              });
      mark(claim, null);
      Optional<String> user = transfer.job.otherUser(ref, true);
      if (user.isPresent()) {
        throw ErrorKind.IN_USE.error(
            "the whole stream is written, but claim %s is now %s, which may have seen or changed a part of it",
            ref, user.get());
      }
    } catch (IOException e) {
      throw ArchiveRules.failure("import", e);
    }
  }

  private static void requireAlone(PodTransfer transfer, ArchiveRules rules) {
    Optional<String> user = transfer.job.otherUser(rules.claim(), true);
    if (user.isPresent()) {
      throw rules.notAlone(user.get());
    }
  }

  private static void requireConsent(UnfinishedImport last, ImportOptions options, Instant now) {
    if (options.restart() && last.isMarked() && !last.mayErase(now)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "claim %s is not erased: Kubernetes does not record whether a pod has written to it since its import began. Import into a new claim, or, if nothing that it holds is wanted, run this and then repeat the import: %s",
          last.claim().ref(), last.howToConsent(now));
    }
  }

  private void mark(ClaimObject claim, @Nullable String value) {
    patchWithoutConsent(claim, new Patch().annotation(UnfinishedImport.ANNOTATION, value));
  }

  private void patchWithoutConsent(ClaimObject claim, Patch patch) {
    context
        .api()
        .patch(
            ApiResource.CLAIM,
            claim.json(),
            patch.annotation(UnfinishedImport.CONSENT, null).json());
  }

  static ArchiveRules rules(ClaimContext context, ObjectRef claim) {
    return new ArchiveRules(claim, context.listener()::notice);
  }
}
