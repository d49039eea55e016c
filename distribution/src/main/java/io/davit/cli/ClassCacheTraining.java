package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.claims.Claims;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs the common commands in a scratch home, so that the launcher can cache their classes. */
public final class ClassCacheTraining {
  private static final String MANIFESTS =
      """
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: local}
      provisioner: local
      allowVolumeExpansion: true
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
      """;

  private ClassCacheTraining() {}

  public static void main(String[] unused) throws IOException {
    try (ScratchHome scratch = new ScratchHome()) {
      Path home = scratch.path.resolve("home");
      String file = Files.writeString(scratch.path.resolve("in.yaml"), MANIFESTS).toString();
      run(home, "apply", "-f", file);
      // A link, not a mount: nothing here may touch the machine outside the scratch home.
      try (Claims claims = Claims.open(Davit.builder().home(home).privileged(false))) {
        Path target = scratch.path.resolve("data");
        claims.mount(ObjectRef.of("default", "data"), target, MountOptions.defaults());
        claims.runtime().unmount(target);
      }
      for (String command :
          List.of(
              "create more 1Mi",
              "get claims",
              "get volumes -o json",
              "get classes -o yaml",
              "get mounts",
              "plugins",
              "explain data",
              "expand data 2Mi",
              "delete claim data",
              "--help")) {
        run(home, command.split(" "));
      }
    }
  }

  private static void run(Path home, String... words) {
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    String[] arguments =
        Stream.concat(Stream.of("--home", home.toString()), Stream.of(words))
            .toArray(String[]::new);
    if (Main.run(nowhere, nowhere, arguments) != 0) {
      throw new IllegalStateException("davit " + String.join(" ", words) + " failed");
    }
  }
}
