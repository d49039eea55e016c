package io.davit.standin.iscsi;

import io.davit.testkit.FakeDisk;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/** A target, as initiators meet it. */
public final class Export {
  static final String ANYONE = "ALL";

  final String name;
  final boolean lio;
  final Set<String> portals = new LinkedHashSet<>();
  final Map<Integer, Disk> luns = new TreeMap<>();
  final List<String> admitted = new ArrayList<>();
  final List<Connection> connections = new ArrayList<>();
  Optional<Account> incoming = Optional.empty();
  Optional<Account> outgoing = Optional.empty();
  boolean enabled;

  Export(String name, boolean lio) {
    this.name = name;
    this.lio = lio;
  }

  record Account(String user, String password) {}

  record Connection(int id, String initiator, String portal) {}

  /** A file's content, which outlasts its exports. */
  static final class Content {
    /** The size that a node last read, which is the one that its programs see. */
    final AtomicLong seenBytes = new AtomicLong();

    final FakeDisk data = new FakeDisk(seenBytes::get);
  }

  /** A LUN: content, with the identity and size that the target reports for it. */
  record Disk(String file, Content content, String naa, long sizeBytes) {}

  /** Puts a blank disk at a LUN, in place of any other. Its WWID is "naa." and these digits. */
  public FakeDisk addLun(int lun, String naa, long sizeBytes) {
    Content content = new Content();
    content.seenBytes.set(sizeBytes);
    luns.put(lun, new Disk("", content, naa, sizeBytes));
    return content.data;
  }

  public Export requireChap(String user, String password) {
    incoming = Optional.of(new Account(user, password));
    return this;
  }

  public Export admitOnly(String initiator) {
    admitted.clear();
    admitted.add(initiator);
    return this;
  }

  boolean admits(String initiator) {
    return admitted.contains(ANYONE)
        || admitted.contains(lio ? initiator.toLowerCase(Locale.ROOT) : initiator);
  }

  /** Returns iscsiadm's exit code for a login. LIO and tgt differ in how they refuse. */
  int judge(String initiator, Account offered, Account expectedBack) {
    if (!enabled) {
      return 8;
    }
    if (!admits(initiator)) {
      return lio ? 24 : 19;
    }
    if (incoming.isPresent() && !incoming.get().equals(offered)) {
      return 24;
    }
    return expectedBack.user().isEmpty() || outgoing.equals(Optional.of(expectedBack)) ? 0 : 19;
  }
}
