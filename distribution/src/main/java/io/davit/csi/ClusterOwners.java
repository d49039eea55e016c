package io.davit.csi;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.kubernetes.ClusterNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a cluster's tenants through events on their claims. */
record ClusterOwners(ClusterNode node) implements MountOwners {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterOwners.class);

  /** An event's message ends at 1024 bytes. */
  private static final int ROOM_FOR_NAMES = 600;

  @Override
  public Optional<ObjectRef> claimOf(String volume) {
    return node.claimOf(volume);
  }

  @Override
  public boolean confirmAttached(Volume volume) {
    return node.isAttached(volume);
  }

  /** Volumes that share a handle share their mount, but each claim hears only of its own pods. */
  @Override
  public void tell(String volume, Notice notice) {
    Set<String> volumes = new TreeSet<>();
    uses(notice.targets()).forEach(use -> volumes.add(use.volume()));
    for (String name : volumes.isEmpty() ? Set.of(volume) : volumes) {
      String message = "On node " + node.name() + ", " + notice.text() + "." + advice(name, notice);
      if (notice.reason().isWarning) {
        node.warn(name, notice.reason().word, message);
      } else {
        node.note(name, notice.reason().word, message);
      }
    }
  }

  private String advice(String volume, Notice notice) {
    List<KubeletQuirks.Use> uses =
        uses(notice.stale()).stream().filter(use -> use.volume().equals(volume)).toList();
    List<String> pods =
        uses.isEmpty()
            ? List.of()
            : names(volume, uses.stream().map(KubeletQuirks.Use::pod).toList());
    if (pods.isEmpty()) {
      return "";
    }
    // kubelet hands a raw device to a pod once, and a directory to each container anew.
    return " These pods must %s to see the new mount: %s."
        .formatted(uses.get(0).isRaw() ? "be replaced" : "restart", listed(pods));
  }

  private List<String> names(String volume, List<String> uids) {
    try {
      Optional<ObjectRef> claim = node.claimOf(volume);
      if (claim.isPresent()) {
        Map<String, String> names = node.podNames(claim.get().namespace());
        return uids.stream().filter(names::containsKey).map(names::get).sorted().toList();
      }
    } catch (StorageException e) {
      LOG.debug("the pods of volume {} go by their UIDs: {}", volume, e.getMessage());
    }
    return uids.stream().sorted().map("UID "::concat).toList();
  }

  private static String listed(List<String> names) {
    StringBuilder text = new StringBuilder(names.get(0));
    int shown = 1;
    while (shown < names.size() && text.length() + names.get(shown).length() < ROOM_FOR_NAMES) {
      text.append(", ").append(names.get(shown++));
    }
    return shown == names.size()
        ? text.toString()
        : text + " and " + (names.size() - shown) + " more";
  }

  private static List<KubeletQuirks.Use> uses(List<Path> targets) {
    return targets.stream().flatMap(target -> KubeletQuirks.useOf(target).stream()).toList();
  }
}
