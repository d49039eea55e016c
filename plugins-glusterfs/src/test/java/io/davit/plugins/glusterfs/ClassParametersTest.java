package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClassParametersTest {
  private static final String DIRECTORY_CLASS =
      "servers=g1;volume=pool;sshHostKey=ssh-ed25519 AAAA;sshSecretName=ssh;sshSecretNamespace=storage";

  private static Parameters check(String text) {
    Parameters parameters = Parameters.parse(ClassParameters.ALL, Rig.pairs(text));
    ClassParameters.validate(parameters);
    return parameters;
  }

  private static Parameters heketi(String text) {
    return check("resturl=http://127.0.0.1:8081;" + text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          foo=bar | unknown parameter "foo"
          volumetyp=none | did you mean "volumetype"
          gidMin=100 | gidMin: "100" is not a whole number from 2000
          gidMin=abc | gidMin: "abc"
          gidMin= | gidMin: ""
          gidMax= | gidMax: ""
          gidMax=2147483648 | gidMax: "2147483648"
          gidMin=2147483647 | highest usable id
          gidMin=5000;gidMax=4000 | gidMin (5000) is above gidMax (4000)
          gidMin=5000;GIDMIN=6000 | one parameter, with two values
          volumetype=raid:5 | volumetype: "raid:5" is none of
          volumetype=none:1 | is none of
          volumetype=replicate:x | copies is 1, 2 or 3
          volumetype=replicate:4 | copies is 1, 2 or 3
          volumetype=disperse:4 | DATA:REDUNDANCY is one of
          volumetype=disperse:5:2 | DATA:REDUNDANCY is one of
          snapfactor=101 | snapfactor: "101" is not a number from 1 to 100
          snapfactor=0.5 | from 1 to 100
          snapfactor=x | snapfactor: "x"
          snapfactor=NaN | snapfactor: "NaN"
          volumenameprefix=a_b | no '_'
          volumenameprefix=-a | is not a prefix
          customepnameprefix=xxxxxxxxxxxxxxxxxxxxxxxxxxx | at most 26 characters
          customepnameprefix=Bad_ | cannot start a Service's name
          secretName=heketi | set both secretName and secretNamespace
          secretNamespace=default | set both secretName and secretNamespace
          secretName=../x;secretNamespace=default | not an object name
          clusterid=abc | not a cluster id
          restca=junk | must be PEM certificates
          volumeoptions=client.ssl | is not an option's name, a space and a value
          volumeoptions=a $(reboot) | is not an option's name
          volumeoptions=a b && c | is not an option's name
          volumeoptions=a `b` | is not an option's name
          volumeoptions=--remote-host x | is not an option's name
          sshUser=-oProxyCommand=x | is not a user name
          sshHostKey=SHA256:fingerprint | is not a public key
          volume=pool;sshPort=2 | volume, sshPort cannot go with resturl
          """)
  void refusesWithTheCause(String parameters, String cause) {
    Rig.fails(ErrorKind.INVALID, cause, () -> heketi(parameters));
  }

  @Test
  void aClassNeedsHeketiOrServers() {
    Rig.fails(ErrorKind.INVALID, "resturl is required", () -> check("restuser=x"));
    assertThat(Rig.fails(ErrorKind.INVALID, "volume is required", () -> check("servers=g1")))
        .hasMessageContainingAll("sshHostKey", "sshSecretName", "sshSecretNamespace");
    Rig.fails(
        ErrorKind.INVALID,
        "volumetype can only go with resturl",
        () -> check(DIRECTORY_CLASS + ";volumetype=none"));
    Rig.fails(ErrorKind.INVALID, "at most 63", () -> check("volume=v;servers=" + "a".repeat(64)));
    assertThat(PoolAccess.of(check(DIRECTORY_CLASS)).attributes()).containsEntry("sshPort", "22");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "heketi:8080",
        "ftp://h",
        "http://",
        "http://a:s3cret@h",
        "http://h?s3cret",
        "http://h:99999"
      })
  void refusesAddressesWithoutRepeatingThem(String url) {
    assertThat(Rig.fails(ErrorKind.INVALID, "resturl", () -> check("resturl=" + url)))
        .hasMessageNotContaining("s3cret");
  }

  @Test
  void reportsEveryProblemAtOnce() {
    assertThatThrownBy(() -> heketi("foo=1;snapfactor=0;volumetype=x"))
        .hasMessageContainingAll("foo", "snapfactor", "volumetype");
    assertThatThrownBy(() -> heketi("secretName=a;gidMin=3000;gidMax=2999"))
        .hasMessageContainingAll("secretNamespace", "gidMax");
  }

  @Test
  void emptyValuesMeanUnsetAndNamesIgnoreCase() {
    Parameters parameters =
        heketi("volumetype=;volumeoptions=;volumenameprefix=;snapfactor=;clusterid=;GIDMIN=3000");
    assertThat(parameters.get(ClassParameters.VOLUME_TYPE).copies()).isEqualTo(3);
    assertThat(parameters.find(ClassParameters.NAME_PREFIX)).isEmpty();
    assertThat(ClassParameters.groupIds(parameters)).hasToString("3000..2147483646");
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "yes", ""})
  void anythingButTrueDropsTheUserAndSkipsTheSecretsChecks(String value) {
    HeketiAccess access = HeketiAccess.of(heketi("secretName=Not_A_Name;restauthenabled=" + value));
    assertThat(access.user()).isEmpty();
    assertThat(access.secret()).isEmpty();
    assertThat(HeketiAccess.of(heketi("restauthenabled=TRUE")).user()).contains("admin");
  }
}
