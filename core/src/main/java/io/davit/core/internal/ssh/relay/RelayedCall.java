package io.davit.core.internal.ssh.relay;

import io.davit.core.internal.support.Threads;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

/** The folder of one call. Opening one of its pipes waits until the script has opened it too. */
record RelayedCall(Path folder) {
  static final ExecutorService THREADS = Threads.onDemand("relay");

  private static final int BUFFER_BYTES = 64 * 1024;

  /** Work on a pipe or a channel. */
  interface Transfer {
    void run() throws IOException;
  }

  /** Returns whether the work ended without an error, which a reader that has left causes. */
  static CompletableFuture<Boolean> inBackground(Transfer transfer) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            transfer.run();
            return true;
          } catch (IOException e) {
            return false;
          }
        },
        THREADS);
  }

  /** Passes each piece on at once, since the two ends of an rsync wait for each other. */
  static void pump(InputStream from, OutputStream to) throws IOException {
    byte[] buffer = new byte[BUFFER_BYTES];
    for (int count; (count = from.read(buffer)) >= 0; ) {
      to.write(buffer, 0, count);
      to.flush();
    }
  }

  /** Returns its words as an SSH command, which is text. */
  String command() throws IOException {
    return Base64.getEncoder().encodeToString(Files.readAllBytes(folder.resolve("words")));
  }

  void setCommand(String command) throws IOException {
    Files.write(folder.resolve("words"), Base64.getDecoder().decode(command));
  }

  Path status() {
    return folder.resolve("status");
  }

  InputStream reader(String pipe) throws IOException {
    return new FileInputStream(folder.resolve(pipe).toFile());
  }

  OutputStream writer(String pipe) throws IOException {
    return new FileOutputStream(folder.resolve(pipe).toFile());
  }
}
