package io.davit.csi;

import static io.davit.csi.wire.ControllerServiceCapability.Type.CLONE_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.CREATE_DELETE_SNAPSHOT;
import static io.davit.csi.wire.ControllerServiceCapability.Type.CREATE_DELETE_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.EXPAND_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.GET_CAPACITY;
import static io.davit.csi.wire.ControllerServiceCapability.Type.LIST_SNAPSHOTS;
import static io.davit.csi.wire.ControllerServiceCapability.Type.LIST_VOLUMES;
import static io.davit.csi.wire.ControllerServiceCapability.Type.PUBLISH_READONLY;
import static io.davit.csi.wire.ControllerServiceCapability.Type.PUBLISH_UNPUBLISH_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.SINGLE_NODE_MULTI_WRITER;

import io.davit.core.Capability;
import io.davit.csi.wire.ControllerServiceCapability;
import io.grpc.Status;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** The Controller capabilities that a driver advertises, which follow from its plugin's. */
record ControllerOffer(Driver driver) {
  Set<ControllerServiceCapability.Type> all() {
    Set<ControllerServiceCapability.Type> types =
        EnumSet.noneOf(ControllerServiceCapability.Type.class);
    if (driver.can(Capability.PROVISION)) {
      Collections.addAll(types, CREATE_DELETE_VOLUME, LIST_VOLUMES);
    }
    if (driver.can(Capability.REPORT_CAPACITY)) {
      types.add(GET_CAPACITY);
    }
    if (driver.can(Capability.ATTACH)) {
      Collections.addAll(types, PUBLISH_UNPUBLISH_VOLUME, PUBLISH_READONLY);
    }
    if (driver.can(Capability.SNAPSHOT)) {
      // The list comes from the catalog, so the plugin need not be able to list.
      Collections.addAll(types, CREATE_DELETE_SNAPSHOT, LIST_SNAPSHOTS);
    }
    if (driver.can(Capability.CLONE)) {
      types.add(CLONE_VOLUME);
    }
    if (driver.can(Capability.EXPAND)) {
      types.add(EXPAND_VOLUME);
    }
    if (driver.tellsWritersApart()) {
      types.add(SINGLE_NODE_MULTI_WRITER);
    }
    return types;
  }

  void require(ControllerServiceCapability.Type capability) {
    if (!all().contains(capability)) {
      throw Status.UNIMPLEMENTED
          .withDescription(driver.name() + " does not offer " + capability.name())
          .asRuntimeException();
    }
  }
}
