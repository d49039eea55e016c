package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.manifests.YamlOutput;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "plugins",
    description = "List the loaded and the failed plugins.",
    subcommands = PluginsCommand.Describe.class)
final class PluginsCommand implements Runnable {
  @ParentCommand private DavitCommand davit;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json or yaml.")
  private Output output = Output.TABLE;

  @Override
  public void run() {
    List<ObjectNode> plugins =
        ScratchHome.ask(
            davit, runtime -> runtime.plugins().stream().map(PluginDescription::summary).toList());
    if (output != Output.TABLE) {
      output.print(Json.array(plugins), davit.out());
      return;
    }
    Table table = new Table(List.of("ID", "VERSION", "STATE", "DETAIL"));
    for (ObjectNode plugin : plugins) {
      String detail = plugin.has("failure") ? "failure" : "description";
      table.add(
          Stream.of("id", "version", "state", detail)
              .map(field -> plugin.path(field).asText())
              .toList());
    }
    table.print(davit.out());
  }

  @Command(name = "describe", description = "Show what a plugin can do, and its parameters.")
  static final class Describe implements Runnable {
    enum Form {
      TEXT,
      JSON,
      YAML,
      MARKDOWN,
      CSIDRIVER;

      @Override
      public String toString() {
        return name().toLowerCase(Locale.ROOT);
      }
    }

    @ParentCommand private PluginsCommand parent;

    @Parameters(index = "0", paramLabel = "ID", description = "Its id, driver name or alias.")
    private String id;

    @Option(
        names = {"-o", "--output"},
        paramLabel = "FORMAT",
        description = "text, json, yaml, markdown, or csidriver for its CSIDriver object.")
    private Form form = Form.TEXT;

    @Override
    public void run() {
      parent
          .davit
          .out()
          .print(
              ScratchHome.<String>ask(
                  parent.davit, runtime -> render(new PluginDescription(runtime.plugin(id)))));
    }

    private String render(PluginDescription plugin) {
      return switch (form) {
        case TEXT -> plugin.text();
        case JSON -> Json.pretty(plugin.json()) + "\n";
        case YAML -> YamlOutput.write(plugin.json());
        case MARKDOWN -> plugin.markdown();
        case CSIDRIVER -> YamlOutput.write(plugin.csiDriver());
      };
    }
  }
}
