package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Shell;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SignalExitCodeTest {
  @Test
  void aCommandThatFailsAfterASignalLeavesTheExitCodeToTheSignal() {
    Shell.Result result =
        Shell.run(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            LateFailure.class.getName());

    assertThat(result.failed(143)).contains("no-such-command");
  }

  /** Runs a failing command between the end of SIGTERM's shutdown hooks and the JVM's halt. */
  public static final class LateFailure {
    private LateFailure() {}

    public static void main(String[] unused) throws Exception {
      Field haltLock = Class.forName("java.lang.Shutdown").getDeclaredField("haltLock");
      haltLock.setAccessible(true);
      Object lock = haltLock.get(null);
      // While this is held, only this thread can halt the JVM.
      synchronized (lock) {
        new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
        while (!isAboutToHalt()) {
          Thread.sleep(10);
        }
        Main.main(new String[] {"no-such-command"});
      }
    }

    private static boolean isAboutToHalt() {
      return Thread.getAllStackTraces().values().stream()
          .flatMap(Arrays::stream)
          .anyMatch(
              frame ->
                  frame.getClassName().equals("java.lang.Shutdown")
                      && frame.getMethodName().equals("halt"));
    }
  }
}
