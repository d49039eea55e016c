package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** All that precedes one entry's data, read by GNU tar's rules of precedence. */
final class TarEntry {
  /** A header that describes the entry after it, with its content. */
  static final class Extension {
    private final TarHeader header;
    private final byte[] content;

    Extension(TarHeader header, byte[] content) {
      this.header = header;
      this.content = content;
    }
  }

  private final TarHeader header;
  private final List<Extension> extensions;
  private final Map<String, String> pax;

  TarEntry(List<Extension> extensions, TarHeader header) {
    this.header = header;
    this.extensions = new ArrayList<>(extensions);
    pax =
        extensions.stream()
            .filter(each -> each.header.type() == 'x')
            .map(each -> PaxRecords.parse(each.content))
            .reduce((earlier, later) -> later)
            .orElse(Map.of());
  }

  TarHeader header() {
    return header;
  }

  String name() {
    return TarHeader.untilNul(
        pax.getOrDefault(
            "GNU.sparse.name", pax.getOrDefault("path", longText('L', header.name()))));
  }

  String linkName() {
    return TarHeader.untilNul(pax.getOrDefault("linkpath", longText('K', header.linkName())));
  }

  /** Returns how much data follows, which for a file with holes is less than its length. */
  long size() {
    String size = pax.get("size");
    if (size != null && !size.matches("\\d{1,18}")) {
      throw refusal("has no valid size");
    }
    return size == null ? header.size() : Long.parseLong(size);
  }

  boolean isDevice() {
    return header.type() == '3' || header.type() == '4';
  }

  boolean isHardLink() {
    return header.type() == '1';
  }

  boolean hasAcl() {
    return pax.keySet().stream().anyMatch(key -> key.startsWith(PaxRecords.ACL));
  }

  /** Refuses an entry that could reach beyond the directory into which it is extracted. */
  void requireContained() {
    if (leadsOut(name())) {
      throw refusal("has a name that leads out of the volume");
    }
    if (isHardLink() && leadsOut(linkName())) {
      throw refusal("is a hard link to " + shown(linkName()) + ", outside the volume");
    }
    if (isDevice()) {
      throw refusal("is a device node");
    }
    boolean isFile = "0\0007S".indexOf(header.type()) >= 0;
    if (!isFile && "1256".indexOf(header.type()) < 0) {
      throw refusal("is no file, directory, link or pipe, as in an incremental or split archive");
    }
    // tar would read such data as more headers, which have not been checked.
    if (size() > 0 && (!isFile || name().endsWith("/"))) {
      throw refusal("has data, but is no file");
    }
  }

  void writeTo(OutputStream out) throws IOException {
    write(out, extension -> extension.content);
  }

  void writeWithNumericAcls(OutputStream out) throws IOException {
    write(out, each -> each.header.type() == 'x' ? PaxRecords.withNumericAcls(pax) : each.content);
  }

  /** Returns a name as it can be printed. */
  static String shown(String name) {
    return "\"" + new String(name.getBytes(ISO_8859_1), UTF_8).replaceAll("\\p{Cc}", "?") + "\"";
  }

  private void write(OutputStream out, Function<Extension, byte[]> contents) throws IOException {
    for (Extension extension : extensions) {
      byte[] content = contents.apply(extension);
      out.write(extension.header.withSize(content.length).bytes());
      out.write(content);
      out.write(new byte[(int) TarHeader.padded(content.length) - content.length]);
    }
    out.write(header.bytes());
  }

  private String longText(char type, String otherwise) {
    return extensions.stream()
        .filter(each -> each.header.type() == type)
        .map(each -> new String(each.content, ISO_8859_1))
        .reduce(otherwise, (earlier, later) -> later);
  }

  private static boolean leadsOut(String name) {
    return name.startsWith("/") || ("/" + name + "/").contains("/../");
  }

  private StorageException refusal(String why) {
    return ErrorKind.INVALID.error("the archive's entry %s %s", shown(name()), why);
  }
}
