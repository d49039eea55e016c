package io.davit.crash;

import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.standin.iscsi.IscsiStandIn;
import io.davit.standin.iscsi.SimulatedNode;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A target host that is reached over SSH, with mutual CHAP, and a node with open-iscsi. */
final class IscsiBackEnd implements BackEnd {
  private static final String SSH_KEY = "canary-target-ssh-key";
  private static final String PASSWORD = "canary-chap-one";
  private static final String PASSWORD_IN = "canary-chap-two";
  private static final Set<String> CHECKS = Set.of("survey", "space", "lock", "expect", "need");

  private final BuiltPlugin plugin = BuiltPlugin.borrow("iscsi");
  private final IscsiStandIn san = new IscsiStandIn();
  private final SimulatedNode node = san.addNode("one");
  private final Map<String, String> parameters;

  IscsiBackEnd(String target, String... portals) {
    parameters = san.parameters(target);
    parameters.put("portals", String.join(",", portals));
    parameters.putAll(
        Map.of(
            "sshHost", "target.invalid",
            "sshHostKey", "ssh-ed25519 AAAA",
            "sshSecretName", "ssh",
            "sshSecretNamespace", "davit-system",
            "chapSecretName", "chap",
            "chapSecretNamespace", "davit-system"));
  }

  @Override
  public FakeNode node() {
    return node.fake();
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder).plugin(plugin.type());
  }

  @Override
  public String manifests() {
    return BackEnd.secret("ssh", Map.of("ssh-privatekey", SSH_KEY))
        + BackEnd.secret(
            "chap",
            Map.of(
                "node.session.auth.username",
                "tenant",
                "node.session.auth.password",
                PASSWORD,
                "node.session.auth.username_in",
                "target",
                "node.session.auth.password_in",
                PASSWORD_IN))
        + BackEnd.storageClass("iscsi.davit.io", parameters);
  }

  @Override
  public Map<String, Long> volumes() {
    Map<String, Long> sizes = new TreeMap<>();
    san.host()
        .imageSizes()
        .forEach(
            (file, size) ->
                sizes.put(file + "@" + System.identityHashCode(san.host().content(file)), size));
    return sizes;
  }

  /** Makes the pool one without reflinks, whose copies take a look or two. */
  IscsiBackEnd withSlowCopies() {
    san.host().copies().setReflinks(false);
    san.host().copies().setLooksNeeded(1);
    return this;
  }

  @Override
  public void setData(Volume volume, boolean present) {
    FakeDisk data = new FakeDisk(volume::sizeBytes);
    diskOf(volume).withContentOf(present ? data.withFileSystem("ext4") : data.withUnknownData());
  }

  @Override
  public boolean hasData(Volume volume) {
    return diskOf(volume).fileSystemBytes() > 0;
  }

  private FakeDisk diskOf(Volume volume) {
    return san.host().content(BackEnd.nameOf(volume, san.host().imageSizes().keySet()));
  }

  @Override
  public Set<String> snapshots() {
    return san.host().snapshotSizes().keySet();
  }

  @Override
  public Set<String> leftovers() {
    return san.leftovers();
  }

  @Override
  public Optional<List<String>> admitted(Volume volume) {
    return Optional.of(san.host().admitted(volume.requiredAttribute("iqn")));
  }

  @Override
  public Set<String> secrets() {
    return Set.of(SSH_KEY, PASSWORD, PASSWORD_IN);
  }

  @Override
  public void onStep(Consumer<String> listener) {
    san.host()
        .afterStep(
            step -> {
              if (!CHECKS.contains(step.get(0)) && !step.contains("show")) {
                listener.accept(step.get(0));
              }
            });
  }

  @Override
  public void close() {
    plugin.giveBack();
  }
}
