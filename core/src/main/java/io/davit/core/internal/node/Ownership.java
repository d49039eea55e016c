package io.davit.core.internal.node;

import io.davit.api.FsGroupPolicy;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Gives a volume's files to a group, as Kubernetes does for {@code fsGroup}. */
final class Ownership {
  private static final int FILE_BITS = 0660;
  private static final int DIRECTORY_BITS = 02770;
  private static final int PERMISSION_BITS = 07777;

  private Ownership() {}

  static void change(Path root, int group, boolean onlyOnRootMismatch) {
    try {
      if (onlyOnRootMismatch && fits(root, group, DIRECTORY_BITS)) {
        return;
      }
      // The walk changes a directory after its contents, so the root is changed last. A root that
      // already has the group and mode therefore shows that an earlier walk finished.
      TreeWalk.walk(root, (entry, attributes) -> give(entry, group, bitsFor(attributes)));
    } catch (IOException e) {
      throw Thread.currentThread().isInterrupted()
          ? CallScope.interrupted()
          : PrivateFiles.failure("give group " + group + " the files in", root, e);
    }
  }

  /** Gives a writer's volume to the group that it asks for, if that is the plugin's policy. */
  static void apply(PluginCall call, NodeRecord record, MountOptions options) {
    if (options.fsGroup().isPresent()
        && !record.isRaw()
        && call.plugin().info().fsGroupPolicy() == FsGroupPolicy.OWNERSHIP) {
      int group = options.fsGroup().getAsInt();
      call.scope().progress("giving the files to group " + group);
      change(
          record.linkedDirectory.orElse(record.stagingPath),
          group,
          options.fsGroupOnRootMismatch());
    }
  }

  /** Says why a mounted target has not got the group that was asked for. */
  static void noteIfIgnored(PluginCall call, NodeRecord record, Path target, MountOptions options) {
    FsGroupPolicy policy = call.plugin().info().fsGroupPolicy();
    String why = "";
    if (record.isRaw()) {
      why = "a raw volume has no files";
    } else if (policy == FsGroupPolicy.NONE) {
      why = "plugin " + call.plugin().id() + " does not support it";
    } else if (policy == FsGroupPolicy.OWNERSHIP && record.isReadOnly(target)) {
      why = "a read-only mount changes no file";
    }
    if (options.fsGroup().isPresent() && !why.isEmpty()) {
      call.scope().notice("the fsGroup is not applied: " + why);
    }
  }

  /** Opening a pipe or device to change its mode could block, and a link has no mode. */
  private static int bitsFor(BasicFileAttributes attributes) {
    if (attributes.isDirectory()) {
      return DIRECTORY_BITS;
    }
    return attributes.isRegularFile() ? FILE_BITS : 0;
  }

  private static void give(Path path, int group, int bits) throws IOException {
    if (!fits(path, group, bits)) {
      int mode = attribute(path, "unix:mode") & PERMISSION_BITS;
      Files.setAttribute(path, "unix:gid", group, LinkOption.NOFOLLOW_LINKS);
      if (bits != 0) {
        Files.setAttribute(path, "unix:mode", mode | bits, LinkOption.NOFOLLOW_LINKS);
      }
    }
  }

  private static boolean fits(Path path, int group, int bits) throws IOException {
    return attribute(path, "unix:gid") == group && (attribute(path, "unix:mode") & bits) == bits;
  }

  private static int attribute(Path path, String name) throws IOException {
    return (Integer) Files.getAttribute(path, name, LinkOption.NOFOLLOW_LINKS);
  }
}
