package io.davit.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A node's name and, for a plugin that attaches, how the back end knows it. */
public final class NodeId {
  private static final int MAX_BYTES = 256;

  private final String name;
  private final String identity;

  private NodeId(String name, String identity) {
    if (name.isEmpty() || name.contains("/")) {
      throw ErrorKind.INVALID.error("\"%s\" is not a node name", name);
    }
    this.name = name;
    this.identity = identity;
  }

  public static NodeId of(String name) {
    return new NodeId(name, "");
  }

  /** Fails with {@link ErrorKind#INVALID} if the id is longer than the 256 bytes of CSI's. */
  public static NodeId of(String name, String identity) {
    NodeId id = new NodeId(name, identity);
    if (id.toString().getBytes(UTF_8).length > MAX_BYTES) {
      throw ErrorKind.INVALID.error(
          "the node id \"%s\" is longer than %d bytes: shorten the node's name or its identity, such as its initiator name",
          id, MAX_BYTES);
    }
    return id;
  }

  /** Reads {@code NAME} or {@code NAME/IDENTITY}, which is the node id in CSI. */
  public static NodeId parse(String text) {
    String[] parts = text.split("/", 2);
    return new NodeId(parts[0], parts.length > 1 ? parts[1] : "");
  }

  public String name() {
    return name;
  }

  public Optional<String> identity() {
    return Optional.of(identity).filter(text -> !text.isEmpty());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NodeId id && name.equals(id.name) && identity.equals(id.identity);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, identity);
  }

  /** Returns the form that {@link #parse} reads. */
  @Override
  public String toString() {
    return identity.isEmpty() ? name : name + "/" + identity;
  }
}
