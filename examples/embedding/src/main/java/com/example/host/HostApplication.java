package com.example.host;

import static java.util.Objects.requireNonNull;

import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.micrometer.DavitMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.NullMarked;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Embeds Davit, with a plugin jar carried inside the application's own jar. */
@NullMarked
@SpringBootApplication
public class HostApplication {
  public static void main(String[] arguments) {
    SpringApplication.run(HostApplication.class, arguments).close();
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
        .listener(new DavitMetrics(meters))
        .secrets(
            ref ->
                Optional.ofNullable(settings.getProperty("secrets." + ref.name()))
                    .map(key -> SecretData.ofText(Map.of("key", key))))
        .build();
  }

  @Bean
  CommandLineRunner demo(Davit davit, MeterRegistry meters) {
    return arguments -> {
      davit.plugins().forEach(plugin -> System.out.println(plugin.id() + " " + plugin.state()));

      Volume volume = davit.provision(VolumeSpec.builder("reports", "local").size("1Gi").build());
      Path folder = davit.home().resolve("reports");
      davit.mount(volume, folder);
      Files.writeString(folder.resolve("hello.txt"), "Hello from a Davit volume");
      System.out.println(Files.readString(folder.resolve("hello.txt")));
      davit.unmount(folder);
      davit.delete(volume);

      System.out.println(meters.get("davit.operations").timers().size() + " operations timed");
    };
  }
}
