package io.davit.core.internal.support;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Walks a tree that a tenant has written, of any depth, with a bounded number of descriptors. It
 * follows no link, enters no other mount, and passes over what is removed meanwhile.
 */
public final class TreeWalk implements Closeable {
  /** Deeper directories are closed on the way down, and opened again through "..". */
  private static final int LEVELS_KEPT_OPEN = 32;

  /** What to do with each entry. The paths that it gets are valid only during the call. */
  public interface Visitor {
    /** Called before a directory is opened. */
    default void enter(Path directory) throws IOException {}

    /** Called for each file, and for each directory after its contents. */
    void visit(Path entry, BasicFileAttributes attributes) throws IOException;

    /** Called in place of {@link #visit} for a directory on which something is mounted. */
    default void skipMount(Path directory) throws IOException {}
  }

  private static final class Level {
    final Path name;
    final BasicFileAttributes attributes;
    final Iterator<Path> entries;
    OpenDirectory directory;

    Level(Path name, BasicFileAttributes attributes, OpenDirectory directory) throws IOException {
      this.name = name;
      this.attributes = attributes;
      this.directory = directory;
      entries = directory.names().iterator();
    }
  }

  private final Visitor visitor;
  private final Deque<Level> levels = new ArrayDeque<>();
  private int lastDescriptor;

  private TreeWalk(Visitor visitor) {
    this.visitor = visitor;
  }

  /** Visits everything below the root, and the root last. */
  public static void walk(Path root, Visitor visitor) throws IOException {
    try (TreeWalk walk = new TreeWalk(visitor)) {
      walk.run(root.toAbsolutePath());
    }
  }

  private void run(Path root) throws IOException {
    reach(root);
    while (!levels.isEmpty()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted");
      }
      Iterator<Path> entries = levels.getFirst().entries;
      if (entries.hasNext()) {
        reach(entries.next());
      } else {
        leave();
      }
    }
  }

  private void reach(Path name) throws IOException {
    Path entry = pathOf(name);
    try {
      BasicFileAttributes attributes =
          Files.readAttributes(entry, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (attributes.isDirectory()) {
        visitor.enter(entry);
        descend(name, attributes);
      } else {
        visitor.visit(entry, attributes);
      }
    } catch (NoSuchFileException e) {
      // Another user of the tree has just removed it.
    }
  }

  private void descend(Path name, BasicFileAttributes attributes) throws IOException {
    Level parent = levels.peekFirst();
    OpenDirectory directory = open(pathOf(name), attributes);
    if (parent != null && !parent.directory.mount().equals(directory.mount())) {
      directory.close();
      visitor.skipMount(pathOf(name));
      return;
    }
    try {
      levels.addFirst(new Level(name, attributes, directory));
    } catch (IOException e) {
      directory.close();
      throw e;
    }
    if (parent != null && levels.size() > LEVELS_KEPT_OPEN) {
      parent.directory.close();
    }
  }

  private void leave() throws IOException {
    Level done = levels.removeFirst();
    Level parent = levels.peekFirst();
    try (OpenDirectory directory = done.directory) {
      if (parent != null && !parent.directory.channel().isOpen()) {
        parent.directory = open(directory.path().resolve(".."), parent.attributes);
      }
    }
    try {
      visitor.visit(pathOf(done.name), done.attributes);
    } catch (NoSuchFileException e) {
      // Another user of the tree has just removed it.
    }
  }

  private OpenDirectory open(Path path, BasicFileAttributes expected) throws IOException {
    OpenDirectory directory = OpenDirectory.open(path, lastDescriptor);
    lastDescriptor = directory.descriptor();
    if (!directory.key().equals(expected.fileKey())) {
      directory.close();
      throw new FileSystemException(null, null, "a directory in it was moved meanwhile");
    }
    return directory;
  }

  private Path pathOf(Path name) {
    return levels.isEmpty() ? name : levels.getFirst().directory.path().resolve(name);
  }

  @Override
  public void close() throws IOException {
    for (Level level : levels) {
      level.directory.close();
    }
  }
}
