package io.davit.core.internal.mirror;

import static io.davit.core.internal.mirror.Pass.Purpose.LAST;
import static io.davit.core.internal.mirror.Pass.Purpose.LIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.VolumeMode;
import io.davit.core.internal.ssh.relay.RelayEnd;
import io.davit.core.internal.ssh.relay.RelayKeys;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A pass whose source is behind two relays. {@link PassCase} can run every other test that way. */
class LinkedPassTest extends PassCase {
  @BeforeEach
  void useALink() {
    linked = true;
  }

  @Test
  void rsyncKeepsEveryKindOfFileAndThenCopiesOnlyTheChange() {
    use("rsync");
    sh(TreePassTest.EVERY_KIND);
    run(LIVE);
    sh("touch -r source/a/b/f time; echo two >source/a/b/f; touch -r time source/a/b/f");

    assertThat(run(LAST).copiedBytes()).isEqualTo(4);

    assertSameTrees();
  }

  @Test
  void tarKeepsEveryKindOfFile() {
    use("tar");
    sh(TreePassTest.EVERY_KIND + "head -c 9M /dev/urandom >large; touch -d 2001-01-01 .");

    run(LAST);

    assertSameTrees();
  }

  @Test
  void aRawVolumeIsCopiedAndStaysThin() {
    mode = VolumeMode.BLOCK;
    sh("rmdir source target; truncate -s 33M source; echo end >>source; truncate -s 40M target");
    sh("echo junk | dd of=target bs=1M seek=20 conv=notrunc");

    run(LAST);

    sh("cmp -n $(stat -c %s source) source target");
    assertThat(sh("du -m target | cut -f 1").strip()).asInt().isLessThan(16);
  }

  @Test
  void aLinkThatBreaksEndsThePassEvenWhereAnErrorIsAllowed() throws Exception {
    use("rsync");
    sh("echo data >source/f");
    try (Link link = new Link(folder, this::script)) {
      // The source's pages are flushed just before the copy, and that may fail.
      replace(
          "sync",
          "[[ $2 == */source/ ]] || exec $real \"$@\"; kill -9 %d; tail --pid %<d -s 0.1 -f /dev/null"
              .formatted(link.sourceRelay.pid()));

      Ended ended = await(script(pass(LIVE).commandThrough(link.target(), folder + "/target")));

      assertThat(ended.exit()).isEqualTo(RelayEnd.BROKEN);
      assertThatThrownBy(() -> resultOf(ended)).hasMessageContaining("between the pods broke");
      assertThat(ended.text()).doesNotContain("copying");
      link.assertAllEnd();
    }
  }

  @Test
  void eachEndRefusesAnotherKeyAndTheSourceAnswersOnlyItsOwnCalls() throws Exception {
    Map<String, byte[]> other = RelayKeys.generate();
    try (Link link = new Link(folder, this::script)) {
      for (RelayEnd end : RelayEnd.values()) {
        Map<String, byte[]> wrong = new HashMap<>(other);
        wrong.keySet().removeIf(name -> !name.startsWith(end.toString()));
        String target = link.target(wrong, link.port, Duration.ofMinutes(1));

        assertThatThrownBy(() -> resultOf(await(script(Pass.probing(target)))))
            .hasMessageContaining("does not share this move's keys");
      }

      List<String> probe = new ArrayList<>(Pass.probing(link.target()));
      probe.set(2, probe.get(2).replace("finish no 0 0 0", "on_source touch; finish no 0 0 0"));
      Ended ended = await(script(probe));

      assertThat(ended.exit()).isEqualTo(1);
      assertThat(ended.text()).contains("has no such call");
      link.assertAllEnd();
    }
  }

  @Test
  void aDeviceAnswersNoCallThatTakesAProgramsOptions() throws IOException {
    sh("rmdir source; echo data >source");
    try (Link link = new Link(folder, this::script)) {
      List<String> probe = new ArrayList<>(Pass.probing(link.target()));
      String calls = "for call in walk pack send; do on_source $call '' </dev/null || :; done";
      probe.set(2, probe.get(2).replace("finish no 0 0 0", calls + "; finish no 0 0 0"));

      assertThat(await(script(probe)).text().lines())
          .filteredOn(line -> line.contains("has no such call"))
          .hasSize(3);
    }
  }

  @Test
  void aSourceThatTakesNoConnectionIsNamed() throws IOException {
    try (Link link = new Link(folder, this::script);
        Socket deaf = new Socket()) {
      deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String target = link.target(Map.of(), deaf.getLocalPort(), Duration.ZERO);

      Ended ended = await(script(Pass.probing(target)));

      assertThat(ended.exit()).isEqualTo(RelayEnd.UNREACHABLE);
      assertThatThrownBy(() -> resultOf(ended))
          .hasMessageContaining("127.0.0.1 port %d, has taken no connection", deaf.getLocalPort());
    }
  }
}
