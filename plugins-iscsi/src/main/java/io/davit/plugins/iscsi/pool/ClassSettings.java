package io.davit.plugins.iscsi.pool;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.SecretParameters;
import io.davit.api.SecretUse;
import io.davit.api.VolumeAttribute;
import io.davit.plugins.iscsi.lun.IscsiName;
import io.davit.plugins.iscsi.lun.Lun;
import io.davit.plugins.iscsi.lun.Portal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A class's parameters, checked against each other. */
public final class ClassSettings {
  private static final Parameter<List<Portal>> PORTALS =
      Parameter.of("portals", "comma list", ClassSettings::parsePortals)
          .required()
          .withHelp("Where nodes reach the target, as HOST[:PORT]. Several give multipath.");
  private static final Parameter<List<Portal>> LIO_LISTEN =
      Parameter.of("lioListen", "comma list", ClassSettings::parseAddresses)
          .withHelp("The addresses that LIO listens on. By default all, on each port in portals.");
  private static final Parameter<String> IQN_PREFIX =
      Parameter.of("iqnPrefix", "IQN", ClassSettings::parsePrefix)
          .withDefault("iqn.2026-01.io.davit")
          .withHelp("The start of each target's name.");
  private static final SecretParameters CHAP_SECRET =
      SecretParameters.of(
          "chapSecret",
          "Turns on CHAP with this Secret's node.session.auth.username and .password, and mutual"
              + " CHAP if it has the _in pair. Nodes get this Secret.");

  public static final List<Parameter<?>> PARAMETERS =
      Stream.concat(
              HostSettings.PARAMETERS.stream(),
              Stream.of(
                  CapacityReporter.OVERCOMMIT,
                  PORTALS,
                  LIO_LISTEN,
                  IQN_PREFIX,
                  CHAP_SECRET.name(),
                  CHAP_SECRET.namespace()))
          .toList();

  public static final List<VolumeAttribute> ATTRIBUTES =
      Stream.of(
              Stream.of(Lun.TARGET_PORTAL, Lun.PORTALS)
                  .map(name -> VolumeAttribute.named(name).from(PORTALS.name()).holdingAddresses()),
              Stream.of(
                      Lun.IQN,
                      Lun.LUN,
                      Lun.WWID,
                      Lun.INTERFACE,
                      Lun.INITIATOR_NAME,
                      Lun.CHAP_DISCOVERY,
                      Lun.CHAP_SESSION)
                  .map(VolumeAttribute::named),
              HostSettings.PARAMETERS.stream().map(HostSettings::attributeOf))
          .flatMap(attributes -> attributes)
          .toList();

  private final Parameters parameters;
  private final HostSettings host;

  private ClassSettings(Parameters parameters) {
    this.parameters = parameters;
    host = new HostSettings(parameters);
  }

  static ClassSettings of(Parameters parameters) {
    ClassSettings settings = new ClassSettings(parameters);
    if (parameters.isSet(LIO_LISTEN) && !settings.host.isLio()) {
      throw ErrorKind.INVALID.error(
          "lioListen needs target: lio; tgtd is told where to listen when it starts");
    }
    CHAP_SECRET.find(parameters).ifPresent(settings::checkApart);
    return settings;
  }

  HostSettings host() {
    return host;
  }

  List<Portal> portals() {
    return parameters.get(PORTALS);
  }

  List<Portal> listen() {
    String any = portals().stream().anyMatch(Portal::isIpv6) ? "::0" : "0.0.0.0";
    return parameters
        .find(LIO_LISTEN)
        .orElse(
            portals().stream().map(portal -> new Portal(any, portal.port())).distinct().toList());
  }

  String targetName(String volumeId) {
    return parameters.get(IQN_PREFIX) + ":" + volumeId;
  }

  Optional<ObjectRef> chapSecret(ProvisionRequest request) {
    Optional<ObjectRef> secret =
        CHAP_SECRET.find(parameters).or(() -> request.secretRef(SecretUse.MOUNT));
    secret.ifPresent(this::checkApart);
    return secret;
  }

  private void checkApart(ObjectRef chapSecret) {
    if (host.sshSecret().equals(Optional.of(chapSecret))) {
      throw ErrorKind.INVALID.error(
          "Secret %s cannot hold both the SSH key and CHAP, since every node gets the CHAP Secret",
          chapSecret);
    }
  }

  private static List<Portal> parsePortals(String text) {
    List<Portal> portals = Portal.parseList(text);
    if (portals.isEmpty() || portals.size() > Lun.MAX_PORTALS) {
      throw ErrorKind.INVALID.error("give 1 to %d portals", Lun.MAX_PORTALS);
    }
    return portals;
  }

  private static List<Portal> parseAddresses(String text) {
    List<Portal> portals = parsePortals(text);
    if (!portals.stream().allMatch(portal -> portal.isIpv6() || portal.host().matches("[0-9.]+"))) {
      throw ErrorKind.INVALID.error("LIO listens on addresses, not on host names");
    }
    return portals;
  }

  private static String parsePrefix(String text) {
    if (!IscsiName.isValid(text) || !text.matches("iqn[-.:a-z0-9]{1,125}")) {
      throw ErrorKind.INVALID.error(
          "\"%.80s\" cannot start a target's name: write it like iqn.2026-01.org.example, in at"
              + " most 128 lower-case characters",
          text);
    }
    return text;
  }
}
