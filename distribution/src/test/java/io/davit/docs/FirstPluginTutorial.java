package io.davit.docs;

import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Follows first-plugin.md in an empty folder, for {@code .ci/plugins}. It needs no server. */
public final class FirstPluginTutorial {
  private FirstPluginTutorial() {}

  public static void main(String[] arguments) throws IOException {
    Path folder = Files.createDirectory(Path.of(arguments[0]));
    Path maven = Archive.ROOT.resolve(".ci/sdk-maven");
    try {
      Tutorial.read("first-plugin.md")
          .replacing("$ mvn ", "$ '" + maven + "' -Dmaven.compiler.failOnWarning ")
          .follow(folder, "env", "PATH=" + Archive.FOLDER + "/bin:" + System.getenv("PATH"));
    } catch (AssertionError failure) {
      // Through Davit, since as root the page has made real mounts.
      Path project = folder.resolve("my-nas");
      new Archive(project.resolve("home"))
          .run("--plugins=" + project + "/target", "unmount", project + "/volumes/data");
      throw failure;
    }
  }
}
