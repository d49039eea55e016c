package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ObjectRef;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.MountOptions;
import io.davit.core.Problem;
import io.davit.core.claims.InputException;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;

/**
 * A catalog with the local claim "db", which holds "one", and the class "far" on another back end.
 */
abstract class MoveFixture extends CatalogFixture {
  static final ObjectRef DB = ref("db");
  static final MoveRequest TO_FAR = MoveRequest.to("far").build();
  static final RollbackOptions GENTLY = RollbackOptions.defaults();

  private FolderPlugin.@Nullable Shelf shelf;

  /** Tells {@link #told} of everything. */
  class Teller implements MoveListener {
    @Override
    public void changed(String line) {
      told.add(line);
    }

    @Override
    public void notice(String line) {
      told.add(line);
    }
  }

  final MoveListener teller = new Teller();

  /** Ends a command where it stands, with none of its care for failures. */
  static final class Killed extends Error {
    private static final long serialVersionUID = 1L;
  }

  FolderPlugin.Shelf shelf() {
    if (shelf == null) {
      shelf = new FolderPlugin.Shelf(folder.resolve("shelf"));
    }
    return shelf;
  }

  @Override
  DavitBuilder builder() {
    return GuiceModules.install(
        super.builder().plugin(FolderPlugin.class),
        binder -> binder.bind(FolderPlugin.Shelf.class).toInstance(shelf()));
  }

  @BeforeEach
  void makeTheClaim() {
    bind(localClass("fast", "allowVolumeExpansion: true"), farClass("far", ""), claim("db", "8Mi"));
    write("db", "one");
  }

  static String localClass(String name, String fields) {
    return storageClass(name, fields).replace("memory", "local.davit.io");
  }

  static String farClass(String name, String fields) {
    return storageClass(name, fields).replace("memory", "folder");
  }

  MoveInfo move(MoveRequest request) {
    return move(request, teller);
  }

  MoveInfo move(MoveRequest request, MoveListener listener) {
    return claims.moves().apply(DB, request, listener).orElseThrow();
  }

  /** Returns a listener that runs something, once, when the move first tells of this phase. */
  MoveListener at(MovePhase phase, Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    return new Teller() {
      @Override
      public void progress(MoveProgress progress) {
        if (progress.phase() == phase && !done.getAndSet(true)) {
          action.run();
        }
      }
    };
  }

  /** Leaves the move as a kill before its swap does. */
  void killBeforeSwap() {
    assertThatThrownBy(
            () ->
                move(
                    TO_FAR,
                    at(
                        MovePhase.SWAPPING,
                        () -> {
                          throw new Killed();
                        })))
        .isInstanceOf(Killed.class);
    restart();
  }

  Path mount(String claim) {
    Path target = folder.resolve("mounted-" + claim);
    claims.mount(ref(claim), target, MountOptions.defaults());
    return target;
  }

  void unmount(Path target) {
    claims.runtime().unmount(target);
  }

  void write(String claim, String text) {
    Path target = mount(claim);
    write(target, text);
    unmount(target);
  }

  static void write(Path target, String text) {
    try {
      Files.writeString(target.resolve("file"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String read(String claim) {
    Path target = mount(claim);
    String text = PrivateFiles.readText(target.resolve("file")).orElse("");
    unmount(target);
    return text;
  }

  String volumeOf(String claim) {
    return stored(claim).volumeName().orElseThrow();
  }

  List<String> problems() {
    return claims.diagnostics().problems().stream()
        .filter(problem -> problem.kind() != Problem.Kind.NOT_PRIVILEGED)
        .map(Problem::message)
        .toList();
  }

  /** Checks that these volumes are all that is left, on record and on both back ends. */
  void expectOnly(String... volumes) {
    assertThat(catalog.volumes()).map(VolumeObject::name).containsExactlyInAnyOrder(volumes);
    assertThat(
            Stream.concat(
                shelf().names().stream(),
                PrivateFiles.list(home().resolve("plugins/local/volumes")).stream()
                    .map(PrivateFiles::name)))
        .containsExactlyInAnyOrder(volumes);
    assertThat(claims.moves().list()).isEmpty();
    assertThat(problems()).isEmpty();
    assertThat(told).noneMatch(line -> line.contains("/transfers/"));
    assertThat(PrivateFiles.list(home().resolve("transfers"))).isEmpty();
    assertThat(PrivateFiles.list(home().resolve("copies"))).isEmpty();
  }

  /** Checks that input is refused, and that nothing has changed. */
  void refused(String cause, ThrowingCallable call) {
    String before = everything() + claims.moves().list() + shelf().names();
    assertThatThrownBy(call).isInstanceOf(InputException.class).hasMessageContaining(cause);
    assertThat(everything() + claims.moves().list() + shelf().names()).isEqualTo(before);
  }
}
