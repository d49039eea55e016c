package io.davit.plugins.glusterfs;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.AdoptRequest;
import io.davit.api.ErrorKind;
import io.davit.api.InTreeSource;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedAddresses;
import io.davit.api.SourceReader;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Addresses;
import io.davit.api.host.Caches;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code spec.glusterfs}, and turns such volumes into ones that stand alone. */
@Singleton
final class InTreeVolumes implements SourceReader {
  static final String HANDLE_PREFIX = "v1:source:";

  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(5);
  private static final Pattern DYNAMIC_NAME = Pattern.compile("pvc-([-\\p{XDigit}]{36})");

  private final HeketiClients heketi;
  private final Addresses addresses;

  /**
   * Remembers a Heketi that just failed, so that a migration does not wait for it once per volume.
   */
  private final Cache<HeketiAccess, String> recentFailures;

  @Inject
  InTreeVolumes(HeketiClients heketi, Addresses addresses, Caches caches) {
    this.heketi = heketi;
    this.addresses = addresses;
    recentFailures = caches.create(Duration.ofMinutes(1), 100);
  }

  @Override
  public String field() {
    return "glusterfs";
  }

  @Override
  public void read(InTreeSource source, Volume.Builder volume) {
    String namespace = source.text("endpointsNamespace").orElseGet(source::namespace);
    if (namespace.isEmpty()) {
      throw ErrorKind.INVALID.error("endpointsNamespace is empty: name one, or leave it out");
    }
    ObjectRef endpoints = ObjectRef.of(namespace, source.requiredText("endpoints"));
    GlusterPath path = GlusterPath.parse(source.requiredText("path"));
    // Two volumes may name one path, and kubelet would take equal handles for one volume.
    String identity = source.volumeName() + " " + endpoints + " " + path;
    volume
        .handle(HANDLE_PREFIX + Names.digest(identity, 32))
        .attribute(Servers.ENDPOINTS, endpoints.toString())
        .attribute(GlusterPath.ATTRIBUTE, path.toString())
        .readOnly(source.flag("readOnly"));
  }

  @Override
  public ProvisionResult adopt(AdoptRequest request) {
    Optional<Parameters> parameters = request.parameters();
    Volume volume = request.volume();
    List<String> servers = Servers.of(volume, addresses);
    ObjectRef endpoints = ObjectRef.parse(volume.requiredAttribute(Servers.ENDPOINTS));
    Optional<String> id = HeketiBackend.findId(volume);
    boolean original = id.isPresent() && isOriginal(volume, endpoints);
    ProvisionResult.Builder result =
        ProvisionResult.builder(
                original ? HeketiBackend.handle(id.get()) : volume.handle(), volume.sizeBytes())
            .attribute(Servers.ATTRIBUTE, String.join(",", servers))
            .attribute(GlusterPath.ATTRIBUTE, GlusterPath.of(volume).toString());
    id.ifPresent(value -> result.attribute(HeketiBackend.ID_ATTRIBUTE, value));
    if (original || parameters.isPresent()) {
      result.publish(PublishedAddresses.of(endpoints, servers, Servers.LABEL, ""));
    }
    Optional<HeketiAccess> access =
        parameters.filter(ClassParameters::usesHeketi).map(HeketiAccess::of);
    if (id.isEmpty()) {
      request.notice("Heketi's id for it is not known: it mounts, but cannot grow or be deleted");
    } else if (access.isEmpty()) {
      request.notice(
          "no class names its Heketi: it mounts, but cannot grow or be deleted until the annotation "
              + Volume.OVERRIDE_PREFIX
              + "resturl does");
    } else if (mayBelongTo(access.get(), id.get(), servers, request)) {
      result.attributes(access.get().attributes());
    }
    return result.build();
  }

  /** Returns whether the in-tree provisioner wrote this volume. A copy of it has another name. */
  private static boolean isOriginal(Volume volume, ObjectRef endpoints) {
    Matcher name = DYNAMIC_NAME.matcher(volume.name());
    return name.matches() && endpoints.name().endsWith(name.group(1));
  }

  /** Returns false only if Heketi shows that the id is not this volume's. */
  private boolean mayBelongTo(
      HeketiAccess access, String id, List<String> servers, VolumeRequest request) {
    String failure = recentFailures.getIfPresent(access);
    if (failure == null) {
      try {
        Optional<HeketiVolume> known = heketi.open(access, request, CHECK_TIMEOUT).volume(id);
        String path = GlusterPath.of(request.volume()).toString();
        if (known.isEmpty()) {
          request.notice("Heketi does not list volume " + id + ", so it may not grow");
        } else if (!known.get().name().equals(path)) {
          request.notice(
              "Heketi's volume %s is not %s: it mounts, but cannot grow or be deleted"
                  .formatted(id, path));
          return false;
        } else if (!known.get().servers().containsAll(servers)) {
          request.notice(
              "its Endpoints, which a tenant can edit, name %s, but Heketi names %s: if Heketi is right, set the annotation %sservers"
                  .formatted(
                      String.join(",", servers),
                      String.join(",", known.get().servers()),
                      Volume.OVERRIDE_PREFIX));
        }
        return true;
      } catch (StorageException e) {
        failure = e.getMessage();
        recentFailures.put(access, failure);
      }
    }
    request.notice("it mounts, but cannot grow or be deleted until Heketi answers: " + failure);
    return true;
  }
}
