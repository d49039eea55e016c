package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;

/** The share and the path that a URL names. */
record Address(String share, String path) {
  /**
   * Reads a URL's path.
   *
   * @param keepDots the header without which Azure drops the dots at the end of each name
   */
  static Address of(String rawPath, String keepDots) {
    String decoded = URLDecoder.decode(rawPath.substring(1).replace("+", "%2B"), UTF_8);
    String[] parts = decoded.split("/", 2);
    List<String> names = new ArrayList<>();
    if (parts.length == 2 && !parts[1].isEmpty()) {
      for (String name : parts[1].split("/", -1)) {
        String kept = keepDots.equals("true") ? name : name.replaceFirst("\\.+$", "");
        require(kept.matches("[^\"\\\\:|<>*?\\x00-\\x1f]{1,255}"), 400, "InvalidResourceName");
        names.add(kept);
      }
    }
    String path = String.join("/", names);
    require(path.length() <= 2048 && names.size() <= 251, 400, "InvalidFileOrDirectoryPathName");
    return new Address(parts[0], path);
  }
}
