package io.davit.core.internal.objects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.StorageException;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LabelQueryTest {
  private static final Map<String, String> LABELS =
      Map.of("app", "db", "example.com/rank", "7", "blank", "");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      app=db                                 | true
      app == db , example.com/rank           | true
      app=web                                | false
      app!=db                                | false
      tier!=test                             | true
      app in (web, db),tier notin (a,b),!old | true
      app notin (db)                         | false
      tier                                   | false
      !app                                   | false
      blank=                                 | true
      example.com/rank>6                     | true
      example.com/rank<7                     | false
      """)
  void selectsAsKubectlDoes(String selector, boolean matches) {
    assertThat(LabelQuery.parse(selector).matches(LABELS)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "app=db,",
        "app=a b",
        "app in db",
        "app in (db",
        "=db",
        "app>db",
        "app===db",
        "!app=db"
      })
  void refusesWhatIsNoSelector(String selector) {
    assertThatThrownBy(() -> LabelQuery.parse(selector))
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("write KEY=VALUE");
  }
}
