package io.davit.lab.gluster;

import io.davit.api.SecretData;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The existing Gluster volume on which claims get directories. It is made on first use. */
public final class SharedVolume {
  public static final String NAME = "shared";
  static final String PRIVATE_KEY = Shell.bash("cat " + Archive.labState("sshd-gluster/id")) + "\n";
  public static final Map<String, String> PARAMETERS =
      Map.of(
          "servers", "10.77.0.11,10.77.0.12,10.77.0.13",
          "volume", NAME,
          "sshHostKey", Shell.bash("cat " + Archive.labState("sshd-gluster/host.pub")),
          "sshSecretName", "ssh",
          "sshSecretNamespace", "default");

  static {
    Gluster.script("create", NAME, "8");
  }

  private SharedVolume() {}

  public static DavitBuilder configure(DavitBuilder builder) {
    return builder
        .plugins(Archive.PLUGINS)
        .secrets(ref -> Optional.of(SecretData.ofText(Map.of("ssh-privatekey", PRIVATE_KEY))));
  }

  static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs").size("16Mi").groupId(2000).parameters(PARAMETERS);
  }

  /** Returns what the first node's brick holds. */
  static Set<String> directories() {
    return Gluster.script("on", "1", "sh", "-c", "ls " + Gluster.bricks(1, NAME) + "/*/data")
        .lines()
        .collect(Collectors.toSet());
  }

  /** Returns a node's record of the limits, which has a header and then 17 bytes for each. */
  static Path quotaFile(int node) {
    return Archive.labState("gluster/" + node + "/lib/vols/" + NAME + "/quota.conf");
  }
}
