package io.davit.plugins.glusterfs;

import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import java.util.Map;

/** A class whose volumes are directories of one Gluster volume. */
abstract class DirectoryRig extends Rig {
  final FakeGlusterServers pool = new FakeGlusterServers();

  @Override
  DavitBuilder builder() {
    store.secret("storage/ssh", Map.of("ssh-privatekey", "canary-ssh-key"));
    return super.builder().decorate(Commands.class, pool::around);
  }

  @Override
  VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .size("10Mi")
        .groupId(2005)
        .parameters(FakeGlusterServers.PARAMETERS);
  }
}
