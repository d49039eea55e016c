package io.davit.core.internal.calls;

import io.davit.api.Names;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.loading.LoadedPlugin;
import java.util.Optional;

/** A call in progress, on its plugin's thread. */
public record PluginCall(
    LoadedPlugin plugin, CallScope scope, Optional<SecretData> callersSecret, HostServices host) {
  /** Returns a request whose Secret is read only if the plugin asks for it. */
  public PluginRequest.ForVolume request(Volume volume, SecretUse use) {
    return new PluginRequest.ForVolume(this, volume, use);
  }

  /** Returns a request that is about no volume, and names no Secret. */
  public PluginRequest request() {
    return new PluginRequest(this, Optional::empty);
  }

  /** Returns the key of the lock under which all work on one volume runs. */
  public static String volumeLock(String pluginId, String handle) {
    return volumeLockOfKey(pluginId, volumeKey(handle));
  }

  public static String volumeLockOfKey(String pluginId, String volumeKey) {
    return "this " + pluginId + " volume (" + volumeKey + ")";
  }

  /** Returns the key of the lock under which a name is provisioned, abandoned or deleted. */
  public static String nameLock(String pluginId, String volumeName) {
    return pluginId + " volume named " + volumeName;
  }

  /** Returns the key of the lock under which a snapshot is restored or deleted. */
  public static String snapshotLock(String pluginId, String handle) {
    return "this " + pluginId + " snapshot (" + volumeKey(handle) + ")";
  }

  /** Returns a handle's stand-in for file names. */
  public static String volumeKey(String handle) {
    return Names.digest(handle, 32);
  }
}
