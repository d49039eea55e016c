package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.Volume;
import io.davit.api.host.Secrets;
import io.davit.api.host.SshTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Which pool on which host, and how to get there: the part of a class that a volume keeps. */
public final class HostSettings {
  private static final String ATTRIBUTE_PREFIX = "host.";
  private static final String PRIVATE_KEY = "ssh-privatekey";

  static final Parameter<String> TARGET =
      Parameter.choice("target", "lio", "tgt")
          .required()
          .withHelp("The target software on the host.");
  static final Parameter<String> POOL =
      Parameter.of("pool", "directory", HostSettings::parsePool)
          .required()
          .withHelp(
              "Where the host keeps the volumes' files. It must hold a file named .davit-pool.");
  static final Parameter<Long> RESERVE =
      Parameter.size("reserve")
          .withDefault("1Gi")
          .withHelp(
              "Free space to keep: a volume or growth that would not fit above it is refused.");
  static final Parameter<String> SSH_HOST =
      Parameter.of(
              "sshHost",
              "host",
              text ->
                  matching(text, "[A-Za-z0-9:][-_.:A-Za-z0-9]{0,252}", "a host name or an address"))
          .withHelp("The target host. Without it, the host is the machine that provisions.");
  static final Parameter<Integer> SSH_PORT =
      Parameter.integer("sshPort", 1, 65535).withDefault("22").withHelp("Its SSH port.");
  static final Parameter<String> SSH_USER =
      Parameter.of("sshUser", "user", text -> matching(text, "\\w[-.@\\w]{0,63}", "a user name"))
          .withDefault("root")
          .withHelp("Whom to log in as. Any user but root needs sudo with no password.");
  static final Parameter<String> SSH_HOST_KEY =
      Parameter.of(
              "sshHostKey",
              "public key",
              text ->
                  matching(
                      text,
                      "(?s).{0,4096}(ssh|ecdsa)-\\S+ AAAA.{0,16384}",
                      "a public key, such as the host's /etc/ssh/ssh_host_ed25519_key.pub"))
          .withHelp("The host's public key, or several on separate lines. Required with sshHost.");
  static final SecretName SSH_SECRET =
      SecretName.declare(
          "sshSecret",
          "The Secret whose "
              + PRIVATE_KEY
              + " logs in. Required with sshHost; nodes never get it.");

  static final List<Parameter<?>> PARAMETERS =
      List.of(
          TARGET,
          POOL,
          RESERVE,
          SSH_HOST,
          SSH_PORT,
          SSH_USER,
          SSH_HOST_KEY,
          SSH_SECRET.name(),
          SSH_SECRET.namespace());

  /** The attribute that holds the pool's identity, which its marker file must show. */
  static final String POOL_ID = ATTRIBUTE_PREFIX + "poolId";

  private final Parameters parameters;

  HostSettings(Parameters parameters) {
    this.parameters = parameters;
    boolean remote = parameters.isSet(SSH_HOST);
    if (remote && !(parameters.isSet(SSH_HOST_KEY) && SSH_SECRET.find(parameters).isPresent())) {
      throw ErrorKind.INVALID.error(
          "sshHost needs sshHostKey, sshSecretName and sshSecretNamespace");
    }
    // Ignoring these would make the volume on the wrong machine.
    if (!remote
        && Stream.of(SSH_HOST_KEY, SSH_SECRET.name(), SSH_USER, SSH_PORT)
            .anyMatch(parameters::isSet)) {
      throw ErrorKind.INVALID.error("the other ssh parameters need sshHost");
    }
  }

  /** Returns nothing for a LUN on someone else's target. */
  public static Optional<HostSettings> of(Volume volume) {
    if (volume.attribute(POOL_ID).isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> values = new HashMap<>();
    for (Parameter<?> parameter : PARAMETERS) {
      volume
          .attribute(ATTRIBUTE_PREFIX + parameter.name())
          .ifPresent(value -> values.put(parameter.name(), value));
    }
    return Optional.of(new HostSettings(Parameters.parse(PARAMETERS, values)));
  }

  Map<String, String> toAttributes() {
    Map<String, String> attributes = new HashMap<>();
    for (Parameter<?> parameter : PARAMETERS) {
      if (parameters.isSet(parameter)) {
        attributes.put(ATTRIBUTE_PREFIX + parameter.name(), parameters.get(parameter).toString());
      }
    }
    return attributes;
  }

  boolean isLio() {
    return parameters.get(TARGET).equals("lio");
  }

  String pool() {
    return parameters.get(POOL);
  }

  long reserveBytes() {
    return parameters.get(RESERVE);
  }

  boolean needsSudo() {
    return !parameters.get(SSH_USER).equals("root");
  }

  String hostName() {
    return parameters.find(SSH_HOST).orElse("this machine");
  }

  Optional<ObjectRef> sshSecret() {
    return SSH_SECRET.find(parameters);
  }

  /** Returns the login, with the caller's own key if the request carries one. */
  Optional<SshTarget> ssh(Request request, Secrets secrets) {
    return sshSecret()
        .map(
            ref ->
                request
                    .secret()
                    .flatMap(given -> given.find(PRIVATE_KEY))
                    .orElseGet(() -> secrets.get(ref).get(PRIVATE_KEY)))
        .map(
            key ->
                SshTarget.of(
                        parameters.get(SSH_HOST),
                        parameters.get(SSH_USER),
                        key,
                        parameters.get(SSH_HOST_KEY))
                    .withPort(parameters.get(SSH_PORT)));
  }

  /** The path goes into LIO's, tgt's and systemd's settings, none of which can quote it. */
  private static String parsePool(String text) {
    String path = text.replaceFirst("/$", "");
    if (path.length() > 150 || !path.matches("(/[\\w+][-+.\\w]*)+")) {
      throw ErrorKind.INVALID.error(
          "\"%.80s\" is not a pool: write an absolute path of at most 150 letters, digits and - + . _,"
              + " in which no name starts with . or -",
          text);
    }
    return path;
  }

  private static String matching(String text, String form, String what) {
    if (!text.matches(form)) {
      throw ErrorKind.INVALID.error("\"%.30s\" is not %s", text, what);
    }
    return text;
  }
}
