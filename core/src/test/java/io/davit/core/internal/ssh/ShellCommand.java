package io.davit.core.internal.ssh;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import org.apache.sshd.server.channel.ChannelSession;
import org.apache.sshd.server.command.AbstractCommandSupport;

/** Runs a command line in {@code sh}, and reports its end only after all of its output. */
final class ShellCommand extends AbstractCommandSupport {
  private final Process process;

  ShellCommand(String line) throws IOException {
    super(line, null);
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", line);
    // As sshd does. One unreadable folder in an inherited PATH would turn "not found" into
    // "denied".
    shell.environment().put("PATH", "/usr/bin:/bin");
    process = shell.start();
  }

  @Override
  public void run() {
    CompletableFuture<Void> errors = copy(process.getErrorStream(), getErrorStream());
    CompletableFuture<Void> output = copy(process.getInputStream(), getOutputStream());
    try (OutputStream input = process.getOutputStream()) {
      getInputStream().transferTo(input);
    } catch (IOException e) {
      process.destroy();
    }
    CompletableFuture.allOf(errors, output).join();
    onExit(process.onExit().join().exitValue());
  }

  @Override
  public void destroy(ChannelSession channel) throws Exception {
    process.destroyForcibly();
    super.destroy(channel);
  }

  private CompletableFuture<Void> copy(InputStream from, OutputStream to) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            from.transferTo(to);
            to.flush();
          } catch (IOException e) {
            process.destroy();
          }
        },
        work -> new Thread(work).start());
  }
}
