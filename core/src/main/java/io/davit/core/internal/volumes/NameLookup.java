package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.ProvisionRequest;
import io.davit.api.Provisioner;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.lifecycle.NameMatch;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks a back end whether a request's name is taken, as well as its plugin allows. */
final class NameLookup {
  private static final Logger LOG = LoggerFactory.getLogger(NameLookup.class);

  private final PluginCall call;
  private final VolumeSpec spec;
  private final ProvisionRequest request;
  private Optional<List<ListedVolume>> listed = Optional.empty();

  NameLookup(PluginCall call, VolumeSpec spec, ProvisionRequest request) {
    this.call = call;
    this.spec = spec;
    this.request = request;
  }

  NameGuard.Before ask() {
    try {
      return call.plugin().require(Provisioner.class, "provision").isNameTaken(request)
          ? NameGuard.Before.TAKEN
          : NameGuard.Before.FREE;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED) {
        throw e;
      }
    }
    listed = call.plugin().find(Lister.class).flatMap(this::list);
    return isListed(
            volume ->
                NameMatch.endsWith(volume.name(), spec.name())
                    || NameMatch.endsWith(volume.handle(), spec.name()))
        ? NameGuard.Before.TAKEN
        : NameGuard.Before.UNKNOWN;
  }

  /**
   * Tells whether the handle that provisioning returned was already in the earlier listing. This
   * works even if the back end's names do not resemble the requested one.
   */
  NameGuard.Before judgeBy(String handle) {
    if (listed.isEmpty()) {
      return NameGuard.Before.UNKNOWN;
    }
    return isListed(volume -> volume.handle().equals(handle))
        ? NameGuard.Before.TAKEN
        : NameGuard.Before.FREE;
  }

  private boolean isListed(Predicate<ListedVolume> test) {
    return listed.stream().flatMap(List::stream).anyMatch(test);
  }

  private Optional<List<ListedVolume>> list(Lister lister) {
    try {
      return Optional.of(lister.list(BackEndRequests.list(call, spec)));
    } catch (StorageException e) {
      if (FailureRules.mayStillHappen(e.kind())) {
        throw e;
      }
      // Credentials may allow creating and not listing.
      LOG.debug("cannot list before making {}: {}", spec.name(), call.scope().mask(e.getMessage()));
      return Optional.empty();
    }
  }
}
