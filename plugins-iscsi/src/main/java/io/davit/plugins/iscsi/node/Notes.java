package io.davit.plugins.iscsi.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Names;
import io.davit.api.host.Host;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;

/** What is about to be changed in open-iscsi's database, written first so that it can be undone. */
final class Notes {
  private final Host host;
  private final Path file;

  Notes(Host host, String subject) {
    this.host = host;
    file = host.directory().resolve("notes-v1").resolve(Names.digest(subject, 32));
  }

  Optional<String> find(String key) {
    return Optional.ofNullable(load().getProperty(key));
  }

  void add(String key, String value) {
    Properties notes = load();
    notes.setProperty(key, value);
    StringWriter text = new StringWriter();
    try {
      notes.store(text, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    host.writeFile(file, text.toString().getBytes(UTF_8));
  }

  void clear() {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Properties load() {
    Properties notes = new Properties();
    try {
      if (Files.exists(file)) {
        notes.load(new StringReader(Files.readString(file)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return notes;
  }
}
