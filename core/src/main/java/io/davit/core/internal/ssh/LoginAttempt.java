package io.davit.core.internal.ssh;

import io.davit.api.ErrorKind;
import io.davit.api.host.SshTarget;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.PublicKey;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.AttributeRepository;
import org.apache.sshd.common.AttributeRepository.AttributeKey;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.SshException;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.future.CancelOption;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.core.CoreModuleProperties;

/** One attempt to log in to a host, which must show a pinned key. */
final class LoginAttempt {
  private static final AttributeKey<LoginAttempt> LOGIN = new AttributeKey<>();
  private static final Duration CONNECT_LIMIT = Duration.ofSeconds(10);
  private static final Duration LOGIN_LIMIT = Duration.ofSeconds(30);

  private final SshTarget target;
  private final SshKeys keys;
  private final AtomicReference<PublicKey> refusedKey = new AtomicReference<>();

  LoginAttempt(SshTarget target) {
    this.target = target;
    keys = SshKeys.of(target);
  }

  /** Starts a client that takes nothing from the user's SSH files or agent. */
  static SshClient startClient() {
    SshClient client = SshClient.setUpDefaultClient();
    client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
    client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
    client.setUserAuthFactories(List.of(UserAuthPublicKeyFactory.INSTANCE));
    client.setServerKeyVerifier((session, address, key) -> of(session).accepts(key));
    client.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionCreated(Session session) {
            of((ClientSession) session).preferPinnedKeyTypes(session);
          }
        });
    CoreModuleProperties.NIO_WORKERS.set(client, 2);
    CoreModuleProperties.TCP_NODELAY.set(client, true);
    CoreModuleProperties.HEARTBEAT_INTERVAL.set(client, Duration.ofSeconds(15));
    CoreModuleProperties.HEARTBEAT_NO_REPLY_MAX.set(client, 4);
    client.start();
    return client;
  }

  /** Logs in at the first address that answers. */
  ClientSession open(SshClient client, InetAddress[] addresses, Deadline deadline)
      throws IOException {
    IOException failure = new IOException("the name has no address");
    for (InetAddress address : addresses) {
      ClientSession session;
      try {
        session =
            client
                .connect(
                    target.user(),
                    new InetSocketAddress(address, target.port()),
                    AttributeRepository.ofKeyValuePair(LOGIN, this),
                    null)
                .verify(
                    deadline.within(CONNECT_LIMIT).left(),
                    CancelOption.CANCEL_ON_TIMEOUT,
                    CancelOption.CANCEL_ON_INTERRUPT)
                .getSession();
      } catch (IOException e) {
        if (SshConnections.isInterrupt(e)) {
          throw e;
        }
        failure = e;
        continue;
      }
      return authenticate(session, deadline.within(LOGIN_LIMIT));
    }
    throw failure;
  }

  private ClientSession authenticate(ClientSession session, Deadline deadline) throws IOException {
    try {
      session.addPublicKeyIdentity(keys.identity());
      session.auth().verify(deadline.left());
      return session;
    } catch (IOException e) {
      session.close(true);
      PublicKey shown = refusedKey.get();
      if (shown != null) {
        throw ErrorKind.DENIED.error(
            "%s showed the host key %s, which is not the pinned one: nothing was sent to it",
            target, KeyUtils.getFingerPrint(shown));
      }
      if (e instanceof SshException ssh
          && ssh.getDisconnectCode()
              == SshConstants.SSH2_DISCONNECT_NO_MORE_AUTH_METHODS_AVAILABLE) {
        throw ErrorKind.DENIED.error(
            "%s refused the private key: add its public half to that user's authorized_keys",
            target);
      }
      throw e;
    }
  }

  private boolean accepts(PublicKey key) {
    if (keys.pins(key)) {
      return true;
    }
    refusedKey.set(key);
    return false;
  }

  /** A host has a key of each type, and shows the first that the client asks for. */
  private void preferPinnedKeyTypes(Session session) {
    session.setSignatureFactories(
        session.getSignatureFactories().stream()
            .filter(algorithm -> !algorithm.getName().contains("-cert-"))
            .sorted(Comparator.comparing(algorithm -> !keys.pinsAlgorithm(algorithm.getName())))
            .toList());
  }

  private static LoginAttempt of(ClientSession session) {
    return Objects.requireNonNull(session.getConnectionContext().getAttribute(LOGIN));
  }
}
