package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "plugins",
    description = "List the loaded and the failed plugins.",
    subcommands = {PluginsCommand.Describe.class, PluginsCommand.New.class})
final class PluginsCommand implements Runnable {
  @ParentCommand private DavitCommand davit;

  @Mixin private OutputOption output;

  @Override
  public void run() {
    List<ObjectNode> plugins =
        ScratchHome.ask(
            davit, runtime -> runtime.plugins().stream().map(PluginDescription::summary).toList());
    if (output.form() != Output.TABLE) {
      output.form().print(Json.array(plugins), davit.out());
      return;
    }
    Table table = new Table(List.of("ID", "VERSION", "STATE", "DETAIL"));
    for (ObjectNode plugin : plugins) {
      String detail = plugin.path("description").asText();
      if (plugin.has("failure")) {
        // Several files may claim one id, so the row says which it means.
        String file = plugin.path("jar").asText().replaceFirst(".*/", "");
        boolean named = file.isEmpty() || plugin.path("id").asText().replace("/", "").equals(file);
        detail = (named ? "" : file + ": ") + plugin.path("failure").asText();
      }
      table.add(
          List.of(
              plugin.path("id").asText(),
              plugin.path("version").asText(),
              plugin.path("state").asText(),
              detail));
    }
    table.print(davit.out());
  }

  @Command(name = "new", description = "Write the Maven project of a new plugin.")
  static final class New implements Runnable {
    @ParentCommand private PluginsCommand parent;

    @Parameters(index = "0", paramLabel = "ID", description = "The plugin's id, such as my-nas.")
    private String id;

    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "DIR",
        description = "A new or empty folder; default: ./ID.")
    private @Nullable Path given;

    @Override
    public void run() {
      Path sdk = DavitCommand.installation().orElse(Path.of("")).resolve("sdk");
      PluginProject project = DavitCommand.checked(() -> new PluginProject(sdk, id));
      Path folder = given == null ? Path.of(id) : given;
      DavitCommand.checked(() -> requireFree(folder));
      project.writeTo(folder);
      parent
          .davit
          .out()
          .printf(
              "plugin %s written to %s: build it there with \"mvn verify\", and see its README.md%n",
              id, folder);
    }

    private Path requireFree(Path folder) {
      PluginProject.requireEmpty(folder);
      if (ScratchHome.ask(parent.davit, runtime -> runtime.findPlugin(id).isPresent())) {
        throw ErrorKind.INVALID.error(
            "the id %s is reserved by a plugin that this Davit has: choose another", id);
      }
      return folder;
    }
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
