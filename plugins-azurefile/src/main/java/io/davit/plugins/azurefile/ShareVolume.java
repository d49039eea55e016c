package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.plugins.azurefile.model.Share;
import io.davit.plugins.azurefile.model.Shares;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a volume records about its share, with any overrides, checked as a class's would be. */
final class ShareVolume {
  static final String CREATOR_ANNOTATION = "kubernetes.io/createdby";
  static final String GROUP_ANNOTATION = "kubernetes.io/azure-file-resource-group";

  private static final Pattern HANDLE = Pattern.compile("v1:[a-z0-9]+:[-a-z0-9]+:([0-9a-f]{16})");

  /** The parameters, besides the share, that matter once a volume exists. */
  private static final List<Parameter<?>> RECORDED =
      List.of(
          ClassParameters.SKU,
          ClassParameters.SUBSCRIPTION,
          ClassParameters.RESOURCE_GROUP,
          ClassParameters.ACCOUNT,
          ClassParameters.DELETE_SNAPSHOTS,
          ClassParameters.SERVER,
          ClassParameters.SUFFIX,
          ClassParameters.FILE_ENDPOINT);

  private final Volume volume;
  private final Parameters recorded;
  private final String path;

  ShareVolume(Volume volume) {
    this.volume = volume;
    Optional<MicrosoftVolume> theirs = MicrosoftVolume.of(volume);
    Function<String, Optional<String>> setting =
        theirs.isPresent() ? theirs.get()::setting : volume::attribute;
    Map<String, String> values = new HashMap<>();
    for (Parameter<?> parameter : RECORDED) {
      setting.apply(parameter.name()).ifPresent(value -> values.put(parameter.name(), value));
    }
    Optional.ofNullable(volume.annotations().get(GROUP_ANNOTATION))
        .ifPresent(group -> values.putIfAbsent(ClassParameters.RESOURCE_GROUP.name(), group));
    String ownPath =
        theirs.isPresent() ? "" : volume.requiredAttribute(ClassParameters.SHARE.name());
    try {
      theirs.ifPresent(MicrosoftVolume::requireMountable);
      recorded = Parameters.parse(RECORDED, values);
      path = AzureNames.sharePath(theirs.map(MicrosoftVolume::path).orElse(ownPath));
    } catch (StorageException e) {
      throw e.in("volume " + volume.name());
    }
  }

  static List<VolumeAttribute> attributes() {
    // A class may name one share for all its volumes, but most have one each.
    List<VolumeAttribute> all = new ArrayList<>();
    all.add(VolumeAttribute.named(ClassParameters.SHARE.name()));
    for (Parameter<?> parameter : RECORDED) {
      boolean address =
          parameter.equals(ClassParameters.SERVER)
              || parameter.equals(ClassParameters.FILE_ENDPOINT);
      VolumeAttribute attribute = VolumeAttribute.of(parameter);
      all.add(address ? attribute.holdingAddresses() : attribute);
    }
    return all;
  }

  /** Returns a handle, which differs for each of the volumes that use one share. */
  static String handle(String account, String share, String user) {
    return String.join(":", "v1", account, share, user);
  }

  Parameters recorded() {
    return recorded;
  }

  /** Returns what to mount: the share, or a folder in it. */
  String path() {
    return path;
  }

  String share() {
    return path.split("/", 2)[0].toLowerCase(Locale.ROOT);
  }

  /** Returns the folder of the share that is the volume; empty if it is the whole share. */
  String folder() {
    return Stream.of(path.split("/", -1))
        .skip(1)
        .filter(name -> !name.isEmpty())
        .collect(Collectors.joining("/"));
  }

  boolean existsIn(Shares shares) {
    return shares.find(share()).filter(this::isServedBy).isPresent();
  }

  boolean isServedBy(Share share) {
    return new ShareMarks(share.metadata()).mayServe(user());
  }

  /** Returns the id under which a provisioned volume is marked on its share. */
  Optional<String> user() {
    return Optional.of(HANDLE.matcher(volume.handle()))
        .filter(Matcher::matches)
        .map(handle -> handle.group(1));
  }

  /**
   * Refuses a copy of a provisioned volume whose handle or attributes were edited. Two cases are
   * not checked: a hand-written or migrated volume, whose handle names no share, and one that an
   * override has moved.
   */
  void requireOwnHandle() {
    boolean provisioned =
        user().isPresent()
            || (volume.annotations().containsKey(CREATOR_ANNOTATION)
                && MicrosoftVolume.of(volume).isEmpty()
                && !volume.handle().startsWith(AzureFileSource.HANDLE_PREFIX));
    String account = volume.attributes().getOrDefault(ClassParameters.ACCOUNT.name(), "");
    String share =
        volume.attributes().getOrDefault(ClassParameters.SHARE.name(), "").split("/", 2)[0];
    if (provisioned && !volume.handle().equals(handle(account, share, user().orElse("")))) {
      throw ErrorKind.INVALID.error(
          "volume %s has the handle %s but names share %s in account %s, which may be another's and is left alone",
          volume.name(), volume.handle(), share, account);
    }
  }

  /**
   * Returns the account in which to grow or delete the share. An in-tree volume has it in its
   * Secret's name. The Secret's contents do not count, because a tenant can edit them.
   */
  String account() {
    return recorded
        .find(ClassParameters.ACCOUNT)
        .or(
            () ->
                volume
                    .secretRef(SecretUse.MOUNT)
                    .flatMap(secret -> AzureNames.accountOfSecret(secret.name())))
        .orElseThrow(
            () ->
                ErrorKind.UNSUPPORTED.error(
                    "volume %s does not say which account holds it: annotate it with %s%s",
                    volume.name(), Volume.OVERRIDE_PREFIX, ClassParameters.ACCOUNT.name()));
  }
}
