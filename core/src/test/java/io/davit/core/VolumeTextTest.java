package io.davit.core;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VolumeTextTest {
  /** Hosts have stored this. It must open in every later release. */
  private static final String VERSION_1 =
      """
      {"version":1,"driver":"iscsi.davit.io","handle":"v1:a","name":"a","sizeBytes":5000000000,\
      "volumeMode":"Block","fsType":"xfs","readOnly":true,"node":"n1",\
      "accessModes":["ReadWriteOnce","ReadOnlyMany"],"mountOptions":["noatime","nodev"],\
      "attributes":{"iqn":"i"},"annotations":{"davit.io/set.iqn":"j"},\
      "secretRefs":{"PROVISION":"team/admin","MOUNT":"team/chap"}}\
      """;

  private static final Volume FULL =
      Volume.builder("iscsi.davit.io")
          .handle("v1:a")
          .name("a")
          .sizeBytes(5_000_000_000L)
          .volumeMode(VolumeMode.BLOCK)
          .fsType("xfs")
          .readOnly(true)
          .node("n1")
          .accessModes(List.of(AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY))
          .mountOptions(List.of("noatime", "nodev"))
          .attribute("iqn", "i")
          .annotation("davit.io/set.iqn", "j")
          .secretRef(SecretUse.PROVISION, ObjectRef.of("team", "admin"))
          .secretRef(SecretUse.MOUNT, ObjectRef.of("team", "chap"))
          .build();

  @Test
  void theFirstVersionIsReadAndWrittenWhole() {
    assertThat(VolumeText.read(VERSION_1)).isEqualTo(FULL);
    assertThat(VolumeText.write(FULL)).isEqualTo(VERSION_1);
  }

  @Test
  void anyVolumeComesBackEqualFromOneLine() {
    Volume.Builder odd = FULL.toBuilder().name("\"ü\"\n\\").attribute("", "\u0000 𝄞");
    for (SecretUse use : SecretUse.values()) {
      odd.secretRef(use, ObjectRef.of("team", "s" + use.name().length()));
    }
    for (Volume volume : List.of(odd.build(), Volume.builder("local").handle("h").build())) {
      assertThat(VolumeText.write(volume)).doesNotContain("\n");
      assertThat(VolumeText.read(VolumeText.write(volume))).isEqualTo(volume);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "version":1,     | ''                     | "version" is missing
          "version":1      | "version":"1"          | "version" must be a number
          "handle":"v1:a", | ''                     | "handle" is missing
          "v1:a"           | ""                     | handle has 1 to 128 bytes
          5000000000       | "5Gi"                  | "sizeBytes" must be a whole number
          5000000000       | 99999999999999999999   | "sizeBytes" must be a whole number
          5000000000       | -1                     | is negative
          true             | null                   | "readOnly" must be true or false
          "noatime"        | 1                      | "mountOptions" must be a list of text
          "i"}             | {}}                    | "attributes" must be a map of text
          "Block"          | "Tape"                 | Tape
          team/chap        | chap                   | NAMESPACE/NAME
          "MOUNT"          | "MUONT"                | "MUONT" is unknown
          "node":"n1"      | "node":"n1","zone":"z" | "zone" is unknown
          "node":"n1"      | "node":"n1","node":"z" | distinct fields
          chap"}}          | chap"}}{}              | one whole JSON object
          chap"}}          | ch                     | one whole JSON object
          """)
  void damagedTextIsRefusedWithItsCause(String good, String bad, String cause) {
    assertFails(ErrorKind.INVALID, () -> VolumeText.read(VERSION_1.replace(good, bad)))
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", "null", "[]", "password=hunter2"})
  void otherTextIsRefusedAndNotQuoted(String text) {
    assertFails(ErrorKind.INVALID, () -> VolumeText.read(text))
        .hasMessageStartingWith("cannot read a volume")
        .hasMessageNotContaining("password")
        .hasNoCause();
  }

  @Test
  void aNewerFormatAsksForAnUpgrade() {
    assertFails(ErrorKind.UNSUPPORTED, () -> VolumeText.read("{\"version\":2}"))
        .hasMessageContaining("upgrade");
  }
}
