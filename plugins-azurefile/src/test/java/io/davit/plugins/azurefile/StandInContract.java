package io.davit.plugins.azurefile;

import io.davit.api.host.Http;
import io.davit.core.DavitBuilder;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The contract against the stand-in, set up just as a subscription's owner would. */
abstract class StandInContract extends SubscriptionContract {
  private static AzureStandIn azure;
  private final Properties settings = new Properties();

  abstract AzureStandIn.Way way();

  @BeforeAll
  static void startAzure() {
    azure = AzureStandIn.start();
    azure.liftRateLimits();
  }

  @AfterAll
  static void stopAzure() {
    azure.close();
  }

  @BeforeEach
  void describeAzure(@TempDir Path folder) throws IOException {
    Access access = azure.access(way());
    for (Map.Entry<String, String> entry : access.secret().entrySet()) {
      Path file = Files.writeString(folder.resolve(entry.getKey()), entry.getValue() + "\n");
      settings.setProperty("azure.secret." + entry.getKey(), file.toString());
    }
    access.parameters().keySet().stream()
        .filter(name -> !name.startsWith("csi."))
        .forEach(
            name -> settings.setProperty("azure.parameter." + name, access.parameters().get(name)));
  }

  @Override
  Properties settings() {
    return settings;
  }

  @Override
  protected void configure(DavitBuilder builder) {
    super.configure(builder.decorate(Http.class, azure::confine));
  }

  @Override
  protected Set<String> backEndVolumes() {
    Set<String> all = new TreeSet<>(azure.subscription().shares().keySet());
    all.addAll(azure.subscription().snapshots().keySet());
    return all;
  }
}
