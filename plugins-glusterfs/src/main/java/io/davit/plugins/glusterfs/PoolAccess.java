package io.davit.plugins.glusterfs;

import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.host.SshLogin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * An existing Gluster volume and the login to its servers. A volume records this under the names of
 * the class's parameters.
 */
record PoolAccess(
    List<String> servers, String volume, SshLogin login, Map<String, String> attributes) {

  static PoolAccess of(Parameters parameters) {
    List<String> servers = parameters.get(ClassParameters.SERVERS);
    Map<String, String> attributes = new HashMap<>();
    for (Parameter<?> parameter : ClassParameters.FOR_DIRECTORIES) {
      attributes.put(parameter.name(), parameters.get(parameter).toString());
    }
    attributes.put(ClassParameters.SERVERS.name(), String.join(",", servers));
    return new PoolAccess(
        servers, parameters.get(ClassParameters.VOLUME), SshLogin.of(parameters), attributes);
  }

  /** Returns a lock's key for work on this volume. */
  String lockKey(String work) {
    return work + " " + volume + " " + new TreeSet<>(servers);
  }
}
