package com.example.host;

import static java.util.Objects.requireNonNull;

import io.davit.api.SecretData;
import io.davit.core.Davit;
import io.davit.core.micrometer.DavitMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.context.WebServerPortFileWriter;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** A service that gives each tenant a volume. It carries a plugin's jar inside its own. */
@SpringBootApplication
public class HostApplication {
  public static void main(String[] arguments) {
    SpringApplication application = new SpringApplication(HostApplication.class);
    // Writes the port to the file that PORTFILE names, which helps with --server.port=0.
    if (System.getenv("PORTFILE") != null) {
      application.addListeners(new WebServerPortFileWriter());
    }
    application.run(arguments);
  }

  @Bean
  MeterRegistry meters() {
    return new SimpleMeterRegistry();
  }

  /** Spring closes it, which stops its threads. */
  @Bean
  Davit davit(@Value("${home}") String home, MeterRegistry meters, Environment settings) {
    return Davit.builder()
        .home(Path.of(home))
        .pluginJar(requireNonNull(getClass().getResource("/plugins/tmpfs.jar")))
        .maxCallsPerPlugin(4)
        .listener(new OperationLog())
        .listener(new DavitMetrics(meters))
        .secrets(
            ref ->
                Optional.ofNullable(settings.getProperty("secrets." + ref.name()))
                    .map(key -> SecretData.ofText(Map.of("key", key))))
        .build();
  }
}
