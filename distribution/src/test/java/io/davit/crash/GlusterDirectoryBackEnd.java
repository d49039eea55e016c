package io.davit.crash;

import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.standin.gluster.FakeGlusterServers;
import io.davit.testkit.FakeNode;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** GlusterFS without Heketi: a directory with a quota, made over SSH. */
final class GlusterDirectoryBackEnd implements BackEnd {
  private static final String KEY = "canary-gluster-ssh-key";

  private final BuiltPlugin plugin = BuiltPlugin.borrow("glusterfs");
  private final FakeGlusterServers pool = new FakeGlusterServers();
  private final FakeNode node = new FakeNode().installed("mount.glusterfs");

  private final Set<String> withData = ConcurrentHashMap.newKeySet();

  GlusterDirectoryBackEnd() {
    pool.afterCopy =
        (source, target) -> {
          if (withData.contains(source)) {
            withData.add(target);
          }
        };
    pool.afterCommand = line -> withData.retainAll(pool.groupsByDirectory.keySet());
  }

  @Override
  public void setData(Volume volume, boolean present) {
    withData.remove(directoryOf(volume));
    if (present) {
      withData.add(directoryOf(volume));
    }
  }

  @Override
  public boolean hasData(Volume volume) {
    return withData.contains(directoryOf(volume));
  }

  private String directoryOf(Volume volume) {
    return BackEnd.nameOf(volume, pool.groupsByDirectory.keySet());
  }

  @Override
  public FakeNode node() {
    return node;
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder).plugin(plugin.type()).decorate(Commands.class, pool::around);
  }

  @Override
  public String manifests() {
    Map<String, String> parameters = new TreeMap<>(FakeGlusterServers.PARAMETERS);
    parameters.putAll(Map.of("sshSecretName", "ssh", "sshSecretNamespace", "davit-system"));
    return BackEnd.secret("ssh", Map.of("ssh-privatekey", KEY))
        + BackEnd.storageClass("glusterfs.davit.io", parameters);
  }

  @Override
  public Map<String, Long> volumes() {
    long removals = pool.log.stream().filter(line -> line.startsWith("rm ")).count();
    Map<String, Long> sizes = new TreeMap<>();
    pool.groupsByDirectory
        .keySet()
        .forEach(name -> sizes.put(name, pool.limits.getOrDefault(name, 0L)));
    return BackEnd.keyedByRemovals(sizes, removals);
  }

  @Override
  public Set<String> leftovers() {
    Set<String> all = new TreeSet<>(pool.directories());
    pool.limits.keySet().forEach(name -> all.add("the quota of " + name));
    return all;
  }

  @Override
  public Set<String> secrets() {
    return Set.of(KEY);
  }

  @Override
  public void close() {
    plugin.giveBack();
  }
}
