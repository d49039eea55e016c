package io.davit.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.csi.wire.IdentityGrpc;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketsTest {
  private final Sockets sockets = new Sockets();
  private @TempDir Path folder;

  @AfterEach
  void stop() {
    sockets.close();
  }

  @Test
  void aSocketIsForItsOwnerAndLeavesOnlyItsLock() throws IOException {
    Path path = folder.resolve("new/csi.sock");
    try (Sockets.Listener unused = open(path)) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
          .isEqualTo("rw-------");
    }
    assertThat(path.getParent().toFile().list()).containsExactly(".csi.sock.lock");
  }

  @Test
  void aLiveSocketIsLeftAloneAndADeadOneReplaced() throws IOException {
    Path path = folder.resolve("csi.sock");
    try (ServerSocketChannel foreign = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      foreign.bind(UnixDomainSocketAddress.of(path));
      assertThatThrownBy(() -> open(path)).hasMessageContaining("another process is serving");
    }
    assertThat(path).exists();
    try (Sockets.Listener listener = open(path)) {
      assertThat(listener.file().isInPlace()).isTrue();
    }
  }

  @Test
  void aSecondClaimInThisProcessLeavesTheFirstItsLock() throws IOException {
    Path path = folder.resolve("csi.sock");
    Path alias = Files.createSymbolicLink(folder.resolve("link"), folder).resolve("csi.sock");
    try (SocketFile unused = SocketFile.claim(path)) {
      assertThatThrownBy(() -> SocketFile.claim(path)).hasMessageContaining("is serving");
      assertThatThrownBy(() -> SocketFile.claim(alias)).hasMessageContaining("is serving");

      Object inode = Files.getAttribute(folder.resolve(".csi.sock.lock"), "unix:ino");
      assertThat(Files.readAllLines(Path.of("/proc/locks")))
          .anyMatch(
              line ->
                  line.matches(".* " + ProcessHandle.current().pid() + " \\S+:" + inode + " .*"));
    }
    try (Sockets.Listener again = open(path)) {
      assertThat(again.file().isInPlace()).isTrue();
    }
  }

  @Test
  void aFileIsNotReplaced() throws IOException {
    Path path = Files.writeString(folder.resolve("notes"), "mine");
    assertThatThrownBy(() -> open(path)).hasMessage(path + " exists and is not a socket");
    assertThat(path).hasContent("mine");
  }

  @Test
  void theLongestPathWorksAndALongerOneIsNamed() {
    Path longest = folder.resolve("s".repeat(105 - folder.toString().length()));
    try (Sockets.Listener unused = open(longest)) {
      assertThat(longest).exists();
    }
    assertThatThrownBy(() -> open(Path.of(longest + "s")))
        .hasMessageContaining("at most 106 bytes");
  }

  private Sockets.Listener open(Path path) {
    return sockets.open(path, new IdentityGrpc.IdentityImplBase() {});
  }
}
