package io.davit.crash;

import static io.davit.crash.Step.ATTACH;
import static io.davit.crash.Step.CLONE;
import static io.davit.crash.Step.COPYING;
import static io.davit.crash.Step.DELETE;
import static io.davit.crash.Step.DELETE_CLONE;
import static io.davit.crash.Step.DETACH;
import static io.davit.crash.Step.EXPAND;
import static io.davit.crash.Step.EXPAND_UNMOUNTED;
import static io.davit.crash.Step.FENCE;
import static io.davit.crash.Step.MOUNT;
import static io.davit.crash.Step.MOUNT_GROWN;
import static io.davit.crash.Step.PLAIN;
import static io.davit.crash.Step.PROVISION;
import static io.davit.crash.Step.SNAPSHOT_MOUNTED;
import static io.davit.crash.Step.UNMOUNT;

import io.davit.api.VolumeMode;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.iscsi.IscsiStandIn;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A plugin in one of its modes.
 *
 * @param backEnd makes a new one for a home
 * @param steps those that do something in this mode
 */
record Setup(String name, Function<Path, BackEnd> backEnd, Set<Step> steps, VolumeMode volumeMode) {
  Setup(String name, Function<Path, BackEnd> backEnd, Set<Step> steps) {
    this(name, backEnd, steps, VolumeMode.FILESYSTEM);
  }

  static List<Setup> all() {
    Set<Step> files = EnumSet.of(PROVISION, MOUNT, EXPAND, UNMOUNT, DELETE);
    Set<Step> idleCopies = without(COPYING, SNAPSHOT_MOUNTED);
    return List.of(
        new Setup("local directory", home -> local(home, Map.of()), both(files, idleCopies)),
        new Setup(
            "local image",
            home -> local(home, Map.of("fsType", "ext4")),
            both(without(PLAIN, ATTACH, DETACH, FENCE), COPYING)),
        new Setup(
            "local with overcommit",
            home -> local(home, Map.of("overcommit", "1")),
            EnumSet.of(PROVISION, EXPAND, CLONE)),
        new Setup("glusterfs with Heketi", home -> new HeketiBackEnd(), files),
        new Setup(
            "glusterfs directory",
            home -> new GlusterDirectoryBackEnd(),
            both(files, Set.of(CLONE, DELETE_CLONE))),
        new Setup(
            "iscsi on tgt",
            home -> new IscsiBackEnd("tgt", IscsiStandIn.PORTAL).withSlowCopies(),
            // tgt cannot grow a LUN that is in use.
            both(without(PLAIN, EXPAND), idleCopies)),
        new Setup(
            "iscsi on LIO with multipath",
            home -> new IscsiBackEnd("lio", IscsiStandIn.PORTAL, IscsiStandIn.SECOND_PORTAL),
            both(without(PLAIN, EXPAND_UNMOUNTED, MOUNT_GROWN), COPYING)),
        new Setup(
            "iscsi raw block on LIO",
            home -> new IscsiBackEnd("lio", IscsiStandIn.PORTAL),
            // The other steps are the same for a file system.
            EnumSet.of(MOUNT, EXPAND, UNMOUNT),
            VolumeMode.BLOCK),
        new Setup(
            "azurefile by Resource Manager",
            home -> new AzureBackEnd(AzureStandIn.Way.RESOURCE_MANAGER),
            both(files, idleCopies)),
        new Setup(
            "azurefile by account key",
            home -> new AzureBackEnd(AzureStandIn.Way.ACCOUNT_KEY),
            both(files, idleCopies)));
  }

  /** Returns the modes whose names match the property {@code crash.only}; by default all. */
  static Stream<Setup> chosen() {
    return all().stream().filter(setup -> matchesChoice("crash.only", setup.name));
  }

  static boolean matchesChoice(String property, String name) {
    return Pattern.compile(System.getProperty(property, "")).matcher(name).find();
  }

  private static Set<Step> both(Set<Step> some, Set<Step> more) {
    Set<Step> all = EnumSet.copyOf(some);
    all.addAll(more);
    return all;
  }

  private static Set<Step> without(Set<Step> steps, Step... leftOut) {
    Set<Step> rest = EnumSet.copyOf(steps);
    List.of(leftOut).forEach(rest::remove);
    return rest;
  }

  private static BackEnd local(Path home, Map<String, String> parameters) {
    return new LocalBackEnd(home, parameters, new FakeNode());
  }

  @Override
  public String toString() {
    return name;
  }
}
