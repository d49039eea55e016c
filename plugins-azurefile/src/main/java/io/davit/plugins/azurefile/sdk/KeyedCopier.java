package io.davit.plugins.azurefile.sdk;

import static com.azure.core.http.HttpMethod.GET;
import static com.azure.core.http.HttpMethod.HEAD;
import static com.azure.core.http.HttpMethod.PUT;

import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpHeaders;
import com.azure.core.http.HttpResponse;
import io.davit.plugins.azurefile.model.TreeCopier;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** Copies through the Files API, with the keys of both accounts. */
final class KeyedCopier implements TreeCopier {
  private static final int PAGE_ENTRIES = 500;
  private static final int LONGEST_SOURCE_URL = 2048;

  /** How much longer a signature can get by its encoding, which differs each time. */
  private static final int SIGNATURE_SLACK = 88;

  /** The most that one request can write. */
  private static final int RANGE_BYTES = 4 << 20;

  /** A SAS must last until its file is copied, even at this pace. */
  private static final long SLOW_BYTES_PER_SECOND = 5 << 20;

  private static final String DIRECTORY = "restype=directory";
  private static final String METADATA = "x-ms-meta-";
  private static final String PERMISSION_KEY = "x-ms-file-permission-key";
  private static final List<String> SMB_PROPERTIES =
      List.of(
          "x-ms-file-attributes",
          "x-ms-file-creation-time",
          "x-ms-file-last-write-time",
          "x-ms-file-change-time");
  private static final List<String> CONTENT_PROPERTIES =
      List.of(
          "content-type",
          "content-encoding",
          "content-language",
          "content-disposition",
          "content-md5",
          "cache-control");

  private final FileRequests source;
  private final FileRequests target;

  /** The target's key for each of the source's, since a permission's key holds in one share. */
  private final Map<String, String> permissionKeys = new ConcurrentHashMap<>();

  KeyedCopier(FileRequests source, FileRequests target) {
    this.source = source;
    this.target = target;
  }

  @Override
  public Page list(String directory, String marker) {
    List<String> query =
        new ArrayList<>(List.of(DIRECTORY, "comp=list", "maxresults=" + PAGE_ENTRIES));
    if (!marker.isEmpty()) {
      query.add("marker=" + FileRequests.encode(marker));
    }
    String url = source.url(directory, query.toArray(String[]::new));
    return source
        .step("list", directory, false)
        .call(() -> DirectoryListing.parse(body(source.send(GET, url, Map.of()))));
  }

  @Override
  public void createDirectory(String path) {
    target
        .step("create", path, true)
        .unless(
            "ResourceAlreadyExists", () -> target.send(PUT, target.url(path, DIRECTORY), Map.of()));
  }

  @Override
  public void finishDirectory(String path) {
    HttpHeaders original =
        source
            .step("read", path, false)
            .call(() -> source.send(GET, source.url(path, DIRECTORY), Map.of()).getHeaders());
    if (!metadata(original).isEmpty()) {
      change(path, metadata(original), DIRECTORY, "comp=metadata");
    }
    change(path, smbProperties(path, original), DIRECTORY, "comp=properties");
  }

  @Override
  public boolean canStart(String path) {
    int slack = source.sharesAccountWith(target) ? 0 : SIGNATURE_SLACK;
    return sourceUrl(path, 0).length() + slack <= LONGEST_SOURCE_URL;
  }

  @Override
  public Status start(String path, long bytes) {
    Map<String, String> headers = new HashMap<>();
    headers.put("x-ms-copy-source", sourceUrl(path, bytes));
    headers.put("x-ms-source-allow-trailing-dot", "true");
    headers.put("x-ms-file-permission-copy-mode", "source");
    SMB_PROPERTIES.forEach(name -> headers.put(name, "source"));
    // An earlier try may have copied the file, or still be copying it.
    headers.put("x-ms-file-copy-ignore-readonly", "true");
    return target
        .step("copy", path, true)
        .unless(
            "PendingCopyOperation",
            () -> status(target.send(PUT, target.url(path), headers).getHeaders()))
        .orElse(new Pending(0));
  }

  @Override
  public Status poll(String path) {
    return target
        .step("read", path, false)
        .unless(
            "ResourceNotFound",
            () -> status(target.send(HEAD, target.url(path), Map.of()).getHeaders()))
        .orElse(new Broken("the file has gone"));
  }

  @Override
  public OptionalLong relay(String path, long offset) {
    Step reading = source.step("read", path, false);
    HttpHeaders original =
        reading.call(() -> source.send(HEAD, source.url(path), Map.of()).getHeaders());
    long size = reading.call(() -> Long.parseLong(required(original, "content-length")));
    long end = Math.min(size, offset + RANGE_BYTES);
    if (offset == 0) {
      Map<String, String> headers = metadata(original);
      headers.put("x-ms-type", "file");
      headers.put("x-ms-content-length", Long.toString(size));
      write(path, target.url(path), headers, new byte[0]);
    }
    if (offset < end) {
      relayRange(path, offset, (int) (end - offset));
    }
    if (end < size) {
      return OptionalLong.of(end);
    }
    Map<String, String> properties = smbProperties(path, original);
    for (String name : CONTENT_PROPERTIES) {
      if (!value(original, name).isEmpty()) {
        properties.put("x-ms-" + name, value(original, name));
      }
    }
    change(path, properties, "comp=properties");
    return OptionalLong.empty();
  }

  private void relayRange(String path, long offset, int length) {
    String range = "bytes=" + offset + "-" + (offset + length - 1);
    byte[] data =
        source
            .step("read", path, false)
            .call(
                () -> {
                  byte[] read =
                      body(source.send(GET, source.url(path), Map.of("x-ms-range", range)));
                  if (read.length != length) {
                    throw new IllegalStateException("the range has another length");
                  }
                  return read;
                });
    if (!Arrays.equals(data, new byte[length])) {
      Map<String, String> headers = Map.of("x-ms-range", range, "x-ms-write", "update");
      write(path, target.url(path, "comp=range"), headers, data);
    }
  }

  /** A file that is read-only is whole already, since its attributes are set last. */
  private void write(String path, String url, Map<String, String> headers, byte[] data) {
    target
        .step("write", path, true)
        .unless("ReadOnlyAttribute", () -> target.send(PUT, url, headers, data));
  }

  private void change(String path, Map<String, String> headers, String... query) {
    target
        .step("set the properties of", path, true)
        .run(() -> target.send(PUT, target.url(path, query), headers));
  }

  private String sourceUrl(String path, long bytes) {
    if (source.sharesAccountWith(target)) {
      return source.url(path);
    }
    Duration life = Duration.ofHours(1).plusSeconds(bytes / SLOW_BYTES_PER_SECOND);
    return source.signedUrl(path, Instant.now().plus(life)).reveal();
  }

  private Map<String, String> smbProperties(String path, HttpHeaders original) {
    Map<String, String> properties = new HashMap<>();
    source
        .step("read", path, false)
        .run(
            () ->
                SMB_PROPERTIES.forEach(
                    name -> properties.put(name, required(original, name).replace(" ", ""))));
    String key = value(original, PERMISSION_KEY);
    if (!key.isEmpty()) {
      if (!permissionKeys.containsKey(key)) {
        permissionKeys.put(key, copyPermission(path, key));
      }
      properties.put(PERMISSION_KEY, permissionKeys.get(key));
    }
    return properties;
  }

  private String copyPermission(String path, String key) {
    byte[] descriptor =
        source
            .step("read the permission of", path, false)
            .call(
                () -> body(source.send(GET, source.permissionsUrl(), Map.of(PERMISSION_KEY, key))));
    Map<String, String> json = Map.of("Content-Type", "application/json");
    return target
        .step("store the permission of", path, true)
        .call(
            () ->
                required(
                    target.send(PUT, target.permissionsUrl(), json, descriptor).getHeaders(),
                    PERMISSION_KEY));
  }

  private static Status status(HttpHeaders headers) {
    String status = value(headers, "x-ms-copy-status");
    String done = value(headers, "x-ms-copy-progress").replaceFirst("/.*", "");
    return switch (status) {
      case "success" -> new Copied();
      case "pending" -> new Pending(done.matches("\\d{1,18}") ? Long.parseLong(done) : 0);
      default ->
          new Broken(
              FileRequests.masked(status + " " + value(headers, "x-ms-copy-status-description")));
    };
  }

  private static Map<String, String> metadata(HttpHeaders headers) {
    Map<String, String> metadata = new HashMap<>();
    headers.stream()
        .filter(header -> header.getName().startsWith(METADATA))
        .forEach(header -> metadata.put(header.getName(), header.getValue()));
    return metadata;
  }

  private static byte[] body(HttpResponse reply) {
    return reply.getBodyAsBinaryData().toBytes();
  }

  private static String value(HttpHeaders headers, String name) {
    return Objects.toString(headers.getValue(HttpHeaderName.fromString(name)), "");
  }

  private static String required(HttpHeaders headers, String name) {
    return Objects.requireNonNull(headers.getValue(HttpHeaderName.fromString(name)), name);
  }
}
