package io.davit.plugins.glusterfs;

import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * An existing Gluster volume and the login to its servers. A volume records this under the names of
 * the class's parameters.
 */
record PoolAccess(
    List<String> servers, String volume, String user, int port, ObjectRef secret, String hostKeys) {

  static PoolAccess of(Parameters parameters) {
    return new PoolAccess(
        parameters.get(ClassParameters.SERVERS),
        parameters.get(ClassParameters.VOLUME),
        parameters.get(ClassParameters.SSH_USER),
        parameters.get(ClassParameters.SSH_PORT),
        ObjectRef.of(
            parameters.get(ClassParameters.SSH_SECRET_NAMESPACE),
            parameters.get(ClassParameters.SSH_SECRET_NAME)),
        parameters.get(ClassParameters.SSH_HOST_KEY));
  }

  Map<String, String> attributes() {
    return Map.of(
        ClassParameters.SERVERS.name(), String.join(",", servers),
        ClassParameters.VOLUME.name(), volume,
        ClassParameters.SSH_USER.name(), user,
        ClassParameters.SSH_PORT.name(), String.valueOf(port),
        ClassParameters.SSH_SECRET_NAME.name(), secret.name(),
        ClassParameters.SSH_SECRET_NAMESPACE.name(), secret.namespace(),
        ClassParameters.SSH_HOST_KEY.name(), hostKeys);
  }

  /** Returns a lock's key for work on this volume. */
  String lockKey(String work) {
    return work + " " + volume + " " + new TreeSet<>(servers);
  }
}
