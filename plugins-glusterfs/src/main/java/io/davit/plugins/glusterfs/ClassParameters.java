package io.davit.plugins.glusterfs;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.SecretParameters;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.api.host.SshLogin;
import java.math.BigDecimal;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What a class may say, and the rules that span several parameters. */
final class ClassParameters {
  private static final int LOWEST_GID = 2000;

  /** One below the top of the in-tree range, which Heketi refuses. */
  private static final int HIGHEST_GID = Integer.MAX_VALUE - 1;

  static final Parameter<URI> REST_URL =
      Parameter.of("resturl", "URL", HeketiAccess::parseUrl)
          .withHelp("Heketi's address. Without it, set servers and volume.");
  static final Parameter<String> REST_USER =
      Parameter.text("restuser")
          .withDefault("admin")
          .withHelp("The Heketi user. Only admin can finish a job.");
  static final Parameter<ObjectRef> REST_USER_KEY =
      Parameter.secret("restuserkey")
          .withScope(REST_URL, REST_USER)
          .withHelp("The user's key. A Secret wins over it.");
  static final SecretParameters SECRET =
      SecretParameters.of(
          "secret", "A Secret with Heketi's key, as the entry \"key\" or as its only entry.");
  static final Parameter<Boolean> AUTH_ENABLED =
      Parameter.of("restauthenabled", "true, false", "true"::equalsIgnoreCase)
          .withDefault("true")
          .keepingEmpty()
          .withHelp("Anything but true drops the user and every key.");
  static final Parameter<String> REST_CA =
      Parameter.of("restca", "PEM certificates", HeketiAccess::parseCertificates)
          .withHelp("The authorities to trust for an https resturl, in place of the JDK's.");
  static final Parameter<List<String>> CLUSTER_IDS =
      Parameter.of("clusterid", "comma list", text -> list(text, ClassParameters::clusterId))
          .withHelp("The Heketi clusters to choose from. The default is all.");
  static final Parameter<Durability> VOLUME_TYPE =
      Parameter.of("volumetype", Durability.FORMS, Durability::parse)
          .withDefault("replicate:3")
          .withHelp("How the data is protected.");
  static final Parameter<List<String>> VOLUME_OPTIONS =
      Parameter.of("volumeoptions", "comma list", text -> list(text, ClassParameters::option))
          .withHelp("Gluster options, each a name, a space and a value.");
  static final Parameter<String> NAME_PREFIX =
      Parameter.of("volumenameprefix", "text", VolumeNames::parsePrefix)
          .withHelp("Names the Gluster volume PREFIX_NAMESPACE_CLAIM_UID.");
  static final Parameter<BigDecimal> SNAP_FACTOR =
      Parameter.of("snapfactor", "1..100, decimals allowed", ClassParameters::snapshotFactor)
          .withDefault("1")
          .withHelp("The thin pool's size, as a multiple of the volume's.");
  static final Parameter<String> ENDPOINTS_PREFIX =
      Parameter.of("customepnameprefix", "text", ClassParameters::endpointsPrefix)
          .withDefault("glusterfs-dynamic")
          .keepingEmpty()
          .withHelp(
              "Publishes Endpoints and a Service named PREFIX-CLAIMUID, as classes of "
                  + GlusterfsPlugin.IN_TREE_NAME
                  + " always do.");
  static final Parameter<Integer> GID_MIN =
      gid("gidMin", LOWEST_GID).withHelp("The lowest group id for a volume.");
  static final Parameter<Integer> GID_MAX =
      gid("gidMax", Integer.MAX_VALUE).withHelp("The highest group id for a volume.");

  static final Parameter<List<String>> SERVERS =
      Parameter.of("servers", "comma list", Servers::parse)
          .withHelp("Without Heketi: the Gluster servers.");
  static final Parameter<String> VOLUME =
      Parameter.of("volume", "text", GlusterPath::parseVolumeName)
          .withHelp("Without Heketi: the Gluster volume on which each claim gets a directory.");
  static final Parameter<String> SSH_SECRET_NAME =
      SshLogin.SECRET
          .name()
          .withHelp("Without Heketi: a Secret with the private key as \"ssh-privatekey\".");
  static final Parameter<String> SSH_SECRET_NAMESPACE = SshLogin.SECRET.namespace();
  static final Parameter<String> SSH_HOST_KEY =
      SshLogin.HOST_KEY.withHelp("Without Heketi: the servers' public host keys, one per line.");
  static final Parameter<String> SSH_USER =
      SshLogin.USER.withHelp(
          "Without Heketi: the login. Any but root runs its commands through sudo.");
  static final Parameter<Integer> SSH_PORT =
      SshLogin.PORT.withHelp("Without Heketi: the servers' SSH port.");

  private static final List<Parameter<?>> FOR_HEKETI =
      List.of(
          REST_URL,
          REST_USER,
          REST_USER_KEY,
          SECRET.name(),
          SECRET.namespace(),
          AUTH_ENABLED,
          REST_CA,
          CLUSTER_IDS,
          VOLUME_TYPE,
          VOLUME_OPTIONS,
          NAME_PREFIX,
          SNAP_FACTOR,
          ENDPOINTS_PREFIX);
  static final List<Parameter<?>> FOR_DIRECTORIES =
      List.of(
          SERVERS, VOLUME, SSH_SECRET_NAME, SSH_SECRET_NAMESPACE, SSH_HOST_KEY, SSH_USER, SSH_PORT);
  private static final List<Parameter<?>> FOR_THIN_POOLS = List.of(CapacityReporter.OVERCOMMIT);
  static final List<Parameter<?>> ALL =
      Stream.of(
              FOR_HEKETI, List.<Parameter<?>>of(GID_MIN, GID_MAX), FOR_DIRECTORIES, FOR_THIN_POOLS)
          .flatMap(List::stream)
          .toList();

  static final List<VolumeAttribute> ATTRIBUTES =
      Stream.of(
              Stream.of(SERVERS, REST_URL).map(one -> VolumeAttribute.of(one).holdingAddresses()),
              Stream.of(
                      REST_USER,
                      SECRET.name(),
                      SECRET.namespace(),
                      AUTH_ENABLED,
                      REST_CA,
                      VOLUME,
                      SSH_SECRET_NAME,
                      SSH_SECRET_NAMESPACE,
                      SSH_HOST_KEY,
                      SSH_USER,
                      SSH_PORT)
                  .map(VolumeAttribute::of),
              Stream.of(VolumeAttribute.named(Servers.ENDPOINTS)),
              Stream.of(GlusterPath.ATTRIBUTE, HeketiBackend.ID_ATTRIBUTE)
                  .map(name -> VolumeAttribute.named(name).identifyingData()))
          .flatMap(attributes -> attributes)
          .toList();

  private ClassParameters() {}

  static boolean usesHeketi(Parameters parameters) {
    return parameters.isSet(REST_URL);
  }

  /** Reports every broken rule in one error. */
  static void validate(Parameters parameters) {
    List<Runnable> checks = new ArrayList<>();
    if (usesHeketi(parameters)) {
      checks.add(() -> refuse(parameters, FOR_DIRECTORIES, "cannot go with resturl"));
      checks.add(
          () ->
              refuse(
                  parameters,
                  FOR_THIN_POOLS,
                  "cannot go with resturl, since Heketi sets each volume's whole size aside"));
      checks.add(() -> HeketiAccess.of(parameters));
    } else if (parameters.isSet(SERVERS) || parameters.isSet(VOLUME)) {
      checks.add(() -> refuse(parameters, FOR_HEKETI, "can only go with resturl"));
      Stream.of(SERVERS, VOLUME, SSH_HOST_KEY, SSH_SECRET_NAME, SSH_SECRET_NAMESPACE)
          .forEach(required -> checks.add(() -> parameters.get(required)));
      checks.add(() -> parameters.find(SERVERS).ifPresent(Servers::mountable));
      if (parameters.isSet(SSH_SECRET_NAME) && parameters.isSet(SSH_SECRET_NAMESPACE)) {
        checks.add(() -> SshLogin.SECRET.find(parameters));
      }
    } else {
      throw ErrorKind.INVALID.error(
          "parameter resturl is required; to work without Heketi, set servers and volume");
    }
    checks.add(() -> groupIds(parameters));
    List<String> problems = new ArrayList<>();
    for (Runnable check : checks) {
      try {
        check.run();
      } catch (StorageException e) {
        problems.add(e.getMessage());
      }
    }
    if (!problems.isEmpty()) {
      throw new StorageException(ErrorKind.INVALID, String.join("; ", problems));
    }
  }

  static GroupIdRange groupIds(Parameters parameters) {
    int min = parameters.get(GID_MIN);
    int max = parameters.get(GID_MAX);
    if (min > max) {
      throw ErrorKind.INVALID.error("gidMin (%d) is above gidMax (%d)", min, max);
    }
    if (min > HIGHEST_GID) {
      throw ErrorKind.INVALID.error("gidMin is above %d, the highest usable id", HIGHEST_GID);
    }
    return GroupIdRange.of(min, Math.min(max, HIGHEST_GID));
  }

  /** Reads the parameters that a volume has recorded as attributes of the same names. */
  static Parameters recorded(Volume volume) {
    Map<String, String> values = new HashMap<>();
    for (Parameter<?> parameter : ALL) {
      volume.attribute(parameter.name()).ifPresent(value -> values.put(parameter.name(), value));
    }
    try {
      return Parameters.parse(ALL, values);
    } catch (StorageException e) {
      throw e.in("volume " + volume.name());
    }
  }

  private static void refuse(Parameters parameters, List<Parameter<?>> foreign, String why) {
    List<String> names = foreign.stream().filter(parameters::isSet).map(Parameter::name).toList();
    if (!names.isEmpty()) {
      throw ErrorKind.INVALID.error("%s %s", String.join(", ", names), why);
    }
  }

  private static Parameter<Integer> gid(String name, int fallback) {
    return Parameter.integer(name, LOWEST_GID, Integer.MAX_VALUE)
        .withDefault(String.valueOf(fallback))
        .keepingEmpty();
  }

  static List<String> list(String text, UnaryOperator<String> check) {
    return Stream.of(text.split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .map(check)
        .distinct()
        .toList();
  }

  private static String clusterId(String text) {
    if (!HeketiJson.isId(text)) {
      throw ErrorKind.INVALID.error("\"%s\" is not a cluster id of 32 hex digits", text);
    }
    return text.toLowerCase(Locale.ROOT);
  }

  /** Heketi pastes an option into a shell command on the servers, unquoted. */
  private static String option(String text) {
    if (!text.matches("\\w[-\\w.]* +(?!--)[-\\w.:/%+=@*!]+")) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not an option's name, a space and a value of letters, digits and -_.:/%%+=@*!",
          text);
    }
    return text.replaceAll(" +", " ");
  }

  private static BigDecimal snapshotFactor(String text) {
    if (text.strip().matches("\\d{1,3}(\\.\\d{0,20})?")) {
      BigDecimal factor = new BigDecimal(text.strip());
      if (factor.compareTo(BigDecimal.ONE) >= 0 && factor.compareTo(BigDecimal.valueOf(100)) <= 0) {
        return factor;
      }
    }
    throw ErrorKind.INVALID.error("\"%s\" is not a number from 1 to 100", text);
  }

  private static String endpointsPrefix(String text) {
    if (!text.matches("([a-z][-a-z0-9]{0,25})?")) {
      throw ErrorKind.INVALID.error(
          "\"%s\" cannot start a Service's name: use at most 26 characters of a-z, 0-9 and '-',"
              + " with a letter first",
          text);
    }
    return text;
  }
}
