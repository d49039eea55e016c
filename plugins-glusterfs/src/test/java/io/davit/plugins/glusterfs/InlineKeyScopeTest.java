package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InlineKeyScopeTest {
  @ParameterizedTest
  @CsvSource({
    "restuserkey,rotated,true",
    "volumetype,none,true",
    "gidMax,3000,true",
    "resturl,http://127.0.0.2:1,false",
    "restuser,other,false"
  })
  void aChangedClassKeepsItsSecretWhileItsServerAndUserStay(
      String parameter, String value, boolean same, @TempDir Path home) {
    VolumeSpec spec =
        VolumeSpec.builder("data", "glusterfs")
            .className("gold")
            .parameter("resturl", "http://127.0.0.1:1")
            .parameter("restuserkey", "first")
            .build();
    try (Davit davit = Davit.builder().home(home).plugin(GlusterfsPlugin.class).build()) {
      String before = davit.withoutInlineSecrets(spec).parameters().get("restuserkey");

      VolumeSpec changed = spec.toBuilder().parameter(parameter, value).build();

      assertThat(davit.withoutInlineSecrets(changed).parameters().get("restuserkey").equals(before))
          .isEqualTo(same);
    }
  }
}
