package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.InTreeSource;
import io.davit.api.ObjectRef;
import io.davit.api.SourceReader;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.calls.PluginCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/**
 * An in-tree source's fields, which notes what the plugin reads so that the rest can be refused.
 */
final class SourceFields implements InTreeSource {
  private final String field;
  private final Map<String, ?> values;
  private final String volumeName;
  private final String namespace;
  private final Set<String> read = new TreeSet<>();

  SourceFields(String field, Map<String, ?> values, String volumeName, String namespace) {
    this.field = field;
    this.values = values;
    this.volumeName = volumeName;
    this.namespace = namespace;
  }

  Volume readWith(PluginCall call) {
    Volume.Builder volume = Volume.builder(call.plugin().info().driverName()).name(volumeName);
    call.plugin().require(SourceReader.class, "read in-tree").read(this, volume);
    for (String key : values.keySet()) {
      if (!read.contains(key)) {
        throw new StorageException(ErrorKind.INVALID, Spelling.unknown("field", key, read))
            .in(field);
      }
    }
    return volume.build();
  }

  @Override
  public String volumeName() {
    return volumeName;
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public Optional<String> text(String name) {
    return value(name, String.class, "text");
  }

  @Override
  public String requiredText(String name) {
    return text(name)
        .filter(text -> !text.isEmpty())
        .orElseThrow(
            () -> {
              Set<String> unread = new TreeSet<>(values.keySet());
              unread.removeAll(read);
              String hint =
                  Spelling.nearest(name, unread)
                      .map(near -> " (is \"" + near + "\" meant to be it?)")
                      .orElse("");
              return ErrorKind.INVALID.error("%s.%s is required%s", field, name, hint);
            });
  }

  @Override
  public List<String> texts(String name) {
    List<String> texts = new ArrayList<>();
    for (Object entry :
        value(name, List.class, "a list of texts").map(list -> (List<?>) list).orElse(List.of())) {
      if (!(entry instanceof String text)) {
        throw wrongType(name, "a list of texts");
      }
      texts.add(text);
    }
    return texts;
  }

  @Override
  public OptionalLong number(String name) {
    Optional<String> digits = value(name, Number.class, "a whole number").map(String::valueOf);
    if (digits.isPresent() && !digits.get().matches("-?\\d{1,18}")) {
      throw wrongType(name, "a whole number");
    }
    return digits.stream().mapToLong(Long::parseLong).findFirst();
  }

  @Override
  public boolean flag(String name) {
    return value(name, Boolean.class, "true or false").orElse(false);
  }

  @Override
  public Optional<ObjectRef> reference(String name) {
    String shape = "an object with a name and perhaps a namespace";
    return value(name, Map.class, shape)
        .map(
            raw -> {
              Map<?, ?> ref = raw;
              if (!Set.of("name", "namespace").containsAll(ref.keySet())
                  || !(ref.get("name") instanceof String own)) {
                throw wrongType(name, shape);
              }
              String given = Objects.toString(ref.get("namespace"), "");
              return ObjectRef.of(given.isEmpty() ? namespace : given, own);
            });
  }

  private <T> Optional<T> value(String name, Class<T> type, String expected) {
    read.add(name);
    Object value = values.get(name);
    if (value != null && !type.isInstance(value)) {
      throw wrongType(name, expected);
    }
    return Optional.ofNullable(type.cast(value));
  }

  private StorageException wrongType(String name, String expected) {
    return ErrorKind.INVALID.error("%s.%s must be %s", field, name, expected);
  }
}
