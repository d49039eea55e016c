package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** The effect of the {@code lio_} steps. */
final class LioKernel {
  final Map<String, Export> exports = new TreeMap<>();

  private final TargetHost host;

  LioKernel(TargetHost host) {
    this.host = host;
  }

  void step(String name, List<String> words) {
    switch (name) {
      case "lio_load" -> require(words.isEmpty(), "unknown arguments", words);
      case "lio_own" ->
          Exit.unless(
              exports.values().stream()
                  .flatMap(export -> export.luns.values().stream())
                  .filter(disk -> disk.file().endsWith("/" + words.get(0) + ".img"))
                  .allMatch(
                      disk ->
                          disk.file().equals(words.get(1)) || disk.naa().endsWith(words.get(2))),
              79,
              "");
      case "lio_admit_only" -> admitOnly(words.get(0), words);
      case "lio_remove" -> {
        admitOnly(words.get(0), List.of());
        exports.remove(words.get(0));
      }
      case "lio_disk" ->
          disk(words.get(0), words.get(2), Long.parseLong(words.get(3)), words.get(4));
      case "lio_admit" -> {
        Export export = get(words.get(0));
        export.admitted.remove(words.get(1));
        export.admitted.add(words.get(1));
        export.incoming = account(words.get(2), words.get(3));
        export.outgoing = account(words.get(4), words.get(5));
      }
      case "lio_enable" -> {
        Export export = get(words.get(0));
        require(
            export.incoming.isEmpty() || words.get(1).equals("1"),
            "CHAP is not demanded",
            export.name);
        for (String address : words.subList(2, words.size())) {
          export.portals.addAll(
              address.equals("0.0.0.0:3260")
                  ? List.of(IscsiStandIn.PORTAL, IscsiStandIn.SECOND_PORTAL)
                  : List.of(address));
        }
        export.enabled = true;
      }
      default -> require(false, "unknown step", name);
    }
  }

  private void admitOnly(String target, List<String> kept) {
    Export export = exports.get(target);
    if (export != null) {
      export.admitted.retainAll(kept);
      export.connections.removeIf(link -> !export.admits(link.initiator()));
    }
  }

  private void disk(String target, String file, long bytes, String serial) {
    Export export = exports.get(target);
    Export.Disk old = export == null ? null : export.luns.get(1);
    Exit.unless(old == null || old.file().equals(file), 79, "");
    require(old == null || old.sizeBytes() <= bytes, "a LUN would shrink", target);
    Export.Content content = old == null ? host.need(file, bytes).content : old.content();
    exports
        .computeIfAbsent(target, name -> new Export(name, true))
        .luns
        .put(1, new Export.Disk(file, content, "6001405" + serial, bytes));
  }

  private Export get(String target) {
    return Objects.requireNonNull(exports.get(target), target);
  }

  private static Optional<Export.Account> account(String user, String password) {
    return user.isEmpty() ? Optional.empty() : Optional.of(new Export.Account(user, password));
  }
}
