package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import io.davit.testkit.PluginContract;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;

/**
 * The plugin contract against any Azure. Only the stand-in's subclasses run by default; see
 * docs/azure-files.md for how the owner of a subscription runs this one.
 */
class SubscriptionContract extends PluginContract {
  private static final ObjectRef SECRET = ObjectRef.of("davit-system", "contract");

  /** Returns {@code azure.secret.KEY} (a file) and {@code azure.parameter.NAME} settings. */
  Properties settings() {
    return System.getProperties();
  }

  @Override
  protected void configure(DavitBuilder builder) {
    Map<String, String> secret = settings("azure.secret.");
    assertThat(secret).as("settings named azure.secret.KEY").isNotEmpty();
    secret.replaceAll((key, file) -> CloudConfig.read(file));
    builder
        .plugin(AzureFilePlugin.class)
        // One identity for all tests, so that they share one account.
        .installation("contract suite")
        .secrets(ref -> Optional.of(SecretData.ofText(secret)).filter(data -> ref.equals(SECRET)));
  }

  @Override
  protected VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "azurefile")
        .size("1Gi")
        .parameters(settings("azure.parameter."))
        .secretRef(SecretUse.PROVISION, SECRET);
  }

  @Override
  protected Optional<FakeNode> fakeNode() {
    return settings().getProperty("azure.mount", "").equals("true")
        ? Optional.empty()
        : super.fakeNode();
  }

  private Map<String, String> settings(String prefix) {
    return settings().stringPropertyNames().stream()
        .filter(name -> name.startsWith(prefix))
        .collect(
            Collectors.toMap(name -> name.substring(prefix.length()), settings()::getProperty));
  }
}
