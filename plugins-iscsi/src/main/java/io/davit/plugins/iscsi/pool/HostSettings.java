package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Request;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.api.host.Command;
import io.davit.api.host.Secrets;
import io.davit.api.host.SshLogin;
import io.davit.api.host.SshTarget;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Which pool on which host, and how to get there: the part of a class that a volume keeps. */
public final class HostSettings {
  private static final String ATTRIBUTE_PREFIX = "host.";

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
      Parameter.of("sshHost", "host", HostSettings::parseHost)
          .withHelp("The target host. Without it, the host is the machine that provisions.");

  static final List<Parameter<?>> PARAMETERS =
      List.of(
          TARGET,
          POOL,
          RESERVE,
          SSH_HOST,
          SshLogin.PORT.withHelp("Its SSH port."),
          SshLogin.USER,
          SshLogin.HOST_KEY.withHelp(
              "The host's public key, or several on separate lines. Required with sshHost."),
          SshLogin.SECRET
              .name()
              .withHelp(
                  "The Secret whose ssh-privatekey logs in. Required with sshHost; nodes never get it."),
          SshLogin.SECRET.namespace());

  /** The attribute that holds the pool's identity, which its marker file must show. */
  static final String POOL_ID = ATTRIBUTE_PREFIX + "poolId";

  private final Parameters parameters;

  HostSettings(Parameters parameters) {
    this.parameters = parameters;
    boolean remote = parameters.isSet(SSH_HOST);
    if (remote
        && !(parameters.isSet(SshLogin.HOST_KEY) && SshLogin.SECRET.find(parameters).isPresent())) {
      throw ErrorKind.INVALID.error(
          "sshHost needs sshHostKey, sshSecretName and sshSecretNamespace");
    }
    // Without sshHost the volume would be made on this machine, which the class did not mean.
    if (!remote
        && Stream.of(SshLogin.HOST_KEY, SshLogin.SECRET.name(), SshLogin.USER, SshLogin.PORT)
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

  static VolumeAttribute attributeOf(Parameter<?> parameter) {
    VolumeAttribute attribute =
        VolumeAttribute.named(ATTRIBUTE_PREFIX + parameter.name()).from(parameter.name());
    return parameter.equals(SSH_HOST) ? attribute.holdingAddresses() : attribute;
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

  Command asRoot(Command command) {
    return login().map(login -> login.asRoot(command)).orElse(command);
  }

  String hostName() {
    return parameters.find(SSH_HOST).orElse("this machine");
  }

  /** Names the host with its port, since several may stand behind one address. */
  String address() {
    int port = parameters.get(SshLogin.PORT);
    return hostName().toLowerCase(Locale.ROOT) + (port == 22 ? "" : " port " + port);
  }

  String poolName() {
    return parameters.isSet(SSH_HOST) ? address() + ":" + pool() : pool();
  }

  Optional<ObjectRef> sshSecret() {
    return SshLogin.SECRET.find(parameters);
  }

  /** Returns the login, with the caller's own key if the request carries one. */
  Optional<SshTarget> ssh(Request request, Secrets secrets) {
    return login().map(login -> login.target(parameters.get(SSH_HOST), request, secrets));
  }

  private Optional<SshLogin> login() {
    return sshSecret().map(secret -> SshLogin.of(parameters));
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

  private static String parseHost(String text) {
    if (!text.matches("[A-Za-z0-9:][-_.:A-Za-z0-9]{0,252}")) {
      throw ErrorKind.INVALID.error("\"%.30s\" is not a host name or an address", text);
    }
    return text;
  }
}
