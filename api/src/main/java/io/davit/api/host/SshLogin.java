package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.SecretParameters;
import java.util.List;
import java.util.Optional;

/**
 * How a class says to log in to its servers. A plugin declares these parameters, with its own help
 * if it likes, and one more that names the servers.
 *
 * <pre>{@code
 * SshLogin login = SshLogin.of(request.parameters());
 * commands.over(login.target(host, request, secrets)).run(login.asRoot(command));
 * }</pre>
 */
public final class SshLogin {
  /** The Secret's entry that holds the private key, as in type {@code kubernetes.io/ssh-auth}. */
  public static final String PRIVATE_KEY = "ssh-privatekey";

  /** {@code sshPort}, by default 22. */
  public static final Parameter<Integer> PORT =
      Parameter.integer("sshPort", 1, 65535).withDefault("22").withHelp("The SSH port.");

  /** {@code sshUser}, by default root. */
  public static final Parameter<String> USER =
      Parameter.of("sshUser", "user", text -> matching(text, "\\w[-.@\\w]{0,63}", "a user name"))
          .withDefault("root")
          .withHelp("Whom to log in as. Any user but root needs sudo with no password.");

  /** {@code sshHostKey}: the public keys that a server may show. */
  public static final Parameter<String> HOST_KEY =
      Parameter.of(
              "sshHostKey",
              "public key",
              text ->
                  matching(
                      text,
                      "(?s).{0,4096}(ssh|ecdsa)-\\S+ AAAA[+/=\\w]{0,16384}(\\s.{0,16384})?",
                      "a public key, such as the host's /etc/ssh/ssh_host_ed25519_key.pub"))
          .withHelp("The host's public key, or several on separate lines.");

  /** {@code sshSecretName} and {@code sshSecretNamespace}. */
  public static final SecretParameters SECRET =
      SecretParameters.of("sshSecret", "The Secret whose " + PRIVATE_KEY + " logs in.");

  private final String user;
  private final int port;
  private final String hostKey;
  private final ObjectRef secret;

  private SshLogin(Parameters parameters) {
    user = parameters.get(USER);
    port = parameters.get(PORT);
    hostKey = parameters.get(HOST_KEY);
    secret =
        SECRET
            .find(parameters)
            .orElseThrow(
                () -> ErrorKind.INVALID.error("sshSecretName and sshSecretNamespace are required"));
  }

  /** Reads a login. One with no host key or no Secret is {@link ErrorKind#INVALID}. */
  public static SshLogin of(Parameters parameters) {
    return new SshLogin(parameters);
  }

  /** Returns the Secret that the class names. */
  public ObjectRef secret() {
    return secret;
  }

  /** Returns the login to one host. A key in the request's Secret wins over the class's. */
  public SshTarget target(String host, Request request, Secrets secrets) {
    Optional<Secret> given = request.secret().flatMap(data -> data.find(PRIVATE_KEY));
    Secret key = given.orElseGet(() -> secrets.get(secret).get(PRIVATE_KEY));
    return SshTarget.of(host, user, key, hostKey)
        .withPort(port)
        .withKeyName((given.isPresent() ? "the request's, in place of " : "") + secret);
  }

  /** Returns the command as it is for root, and behind {@code sudo -n} for any other user. */
  public Command asRoot(Command command) {
    return user.equals("root") ? command : command.withLauncher(List.of("sudo", "-n"));
  }

  private static String matching(String text, String form, String what) {
    if (!text.matches(form)) {
      throw ErrorKind.INVALID.error("\"%.30s\" is not %s", text, what);
    }
    return text;
  }
}
