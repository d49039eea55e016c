package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.PluginInfo;
import io.davit.api.Sizes;
import io.davit.core.VolumeSpec;
import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.CreateVolumeRequest;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads what a CSI client wants created, apart from its {@link ContentSources content}. */
final class CreateRequests {
  private static final int MAX_NAME_LENGTH = 63;

  private CreateRequests() {}

  static VolumeSpec read(CreateVolumeRequest request, PluginInfo plugin) {
    String name = Names.safe(Calls.required("name", request.getName()), MAX_NAME_LENGTH);
    List<Access> wanted = Access.allOf(request.getVolumeCapabilitiesList());
    wanted.forEach(access -> access.checkedFor(plugin));
    if (request.getModifiableParametersCount() > 0) {
      throw ErrorKind.UNSUPPORTED.error("mutable_parameters are not offered");
    }
    VolumeSpec.Builder spec =
        VolumeSpec.builder(name, plugin.driverName())
            .parameters(request.getParametersMap())
            .accessModes(wanted.stream().map(Access::accessMode).toList())
            .mountOptions(wanted.get(0).mountOptions());
    theOne("access types", wanted.stream().map(Access::volumeMode)).ifPresent(spec::volumeMode);
    theOne("file systems", wanted.stream().map(Access::fsType).filter(type -> !type.isEmpty()))
        .ifPresent(spec::fsType);
    CapacityRange range = checked(request.getCapacityRange());
    if (range.getLimitBytes() > 0) {
      spec.limitBytes(range.getLimitBytes()).sizeBytes(Math.min(Sizes.GIB, range.getLimitBytes()));
    }
    if (range.getRequiredBytes() > 0) {
      spec.sizeBytes(range.getRequiredBytes());
    }
    return spec.build();
  }

  static CapacityRange checked(CapacityRange range) {
    if (range.getRequiredBytes() < 0 || range.getLimitBytes() < 0) {
      throw ErrorKind.INVALID.error("capacity_range holds a negative size");
    }
    if (range.getLimitBytes() > 0 && range.getLimitBytes() < range.getRequiredBytes()) {
      throw ErrorKind.OUT_OF_RANGE.error("capacity_range: limit_bytes is below required_bytes");
    }
    return range;
  }

  private static <T> Optional<T> theOne(String what, Stream<T> values) {
    List<T> distinct = values.distinct().toList();
    if (distinct.size() > 1) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume_capabilities: a volume cannot have the %s %s at once", what, distinct);
    }
    return distinct.stream().findFirst();
  }
}
