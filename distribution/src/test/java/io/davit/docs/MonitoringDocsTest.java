package io.davit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The pages on monitoring against the code and the chart. The lab compares them with a scrape. */
class MonitoringDocsTest {
  private static final Path CHART = Archive.ROOT.resolve("distribution/src/main/helm/davit");
  private static final Path DOCS = Archive.ROOT.resolve("docs");
  private static final Pattern METER = Pattern.compile("\"(davit\\.(?!io\\b)[a-z_.]+)\"");

  @Test
  void theListHasEveryMeterOfTheCodeAndNoOther() throws IOException {
    assertThat(MetricList.documented())
        .doesNotHaveDuplicates()
        .filteredOn(name -> name.startsWith("davit_"))
        .map(MonitoringDocsTest::withoutUnit)
        .hasSameElementsAs(meters());
  }

  @Test
  void theAlertsAndTheDashboardUseOnlyListedMetrics() throws IOException {
    for (String file : List.of("alerts.yaml", "dashboard.json")) {
      assertThat(MetricList.namesIn(Files.readString(CHART.resolve(file))))
          .map(MetricList::family)
          .isNotEmpty()
          .isSubsetOf(MetricList.documented());
    }
  }

  @Test
  void eachAlertIsListedAndLinksToASectionThatNamesIt() throws IOException {
    String list = Files.readString(DOCS.resolve("monitoring.md"));
    String[] sections = Files.readString(DOCS.resolve("troubleshooting.md")).split("\n## ", -1);

    assertThat(new YAMLMapper().readTree(CHART.resolve("alerts.yaml").toFile()))
        .isNotEmpty()
        .allSatisfy(
            (JsonNode rule) -> {
              String alert = rule.path("alert").asText();
              String anchor = rule.path("section").asText();
              assertThat(list).contains("| [%s](troubleshooting.md#%s) |".formatted(alert, anchor));
              assertThat(sections)
                  .filteredOn(section -> anchorOf(section).equals(anchor))
                  .singleElement()
                  .asString()
                  .contains(alert);
            });
  }

  private static String anchorOf(String section) {
    return section.substring(0, section.indexOf('\n')).toLowerCase(Locale.ROOT).replace(' ', '-');
  }

  /** Returns the names in each source file that uses Micrometer. */
  private static List<String> meters() throws IOException {
    List<String> names = new ArrayList<>();
    List<Path> modules;
    try (Stream<Path> folders = Files.list(Archive.ROOT)) {
      modules = folders.map(path -> path.resolve("src/main/java")).filter(Files::exists).toList();
    }
    for (Path module : modules) {
      try (Stream<Path> files = Files.walk(module)) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          String source = Files.readString(file);
          if (source.contains("import io.micrometer.")) {
            METER.matcher(source).results().forEach(name -> names.add(withoutUnit(name.group(1))));
          }
        }
      }
    }
    return names;
  }

  /** Micrometer adds the unit, or "total" for a counter, to the name in the code. */
  private static String withoutUnit(String name) {
    return name.replace('.', '_').replaceFirst("_(seconds|bytes|total)$", "");
  }
}
