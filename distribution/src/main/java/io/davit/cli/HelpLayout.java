package io.davit.cli;

import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_DESCRIPTION;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_OPTION_LIST;
import static picocli.CommandLine.Model.UsageMessageSpec.SECTION_KEY_SYNOPSIS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.IHelpSectionRenderer;
import picocli.CommandLine.Model.OptionSpec;

/** Has each command's help lead with its examples and its own options. */
final class HelpLayout {
  private static final String EXAMPLES = "examples";
  private static final String SHARED_OPTIONS = "sharedOptions";

  private HelpLayout() {}

  /** Applies to the subcommands that have been added. */
  static void install(CommandLine root) {
    List<String> keys = new ArrayList<>(root.getHelpSectionKeys());
    keys.add(keys.indexOf(SECTION_KEY_DESCRIPTION) + 1, EXAMPLES);
    keys.add(SHARED_OPTIONS);
    Map<String, IHelpSectionRenderer> sections = new HashMap<>(root.getHelpSectionMap());
    sections.put(SECTION_KEY_SYNOPSIS, HelpLayout::synopsis);
    sections.put(EXAMPLES, HelpLayout::examples);
    sections.put(SECTION_KEY_OPTION_LIST, HelpLayout::ownOptions);
    sections.put(SHARED_OPTIONS, HelpLayout::sharedOptions);
    root.setHelpSectionKeys(keys).setHelpSectionMap(sections);
  }

  private static String synopsis(Help help) {
    return help.commandSpec().usageMessage().customSynopsis().length > 0
        ? help.customSynopsis()
        : help.abbreviatedSynopsis();
  }

  private static String examples(Help help) {
    return Examples.of(help.commandSpec().qualifiedName().replaceFirst("^kubectl ", "")).stream()
        .map(line -> "  " + line + "\n")
        .collect(Collectors.joining("", "\nExamples:\n", "\n"));
  }

  private static String ownOptions(Help help) {
    // As declared, since one description may build on the one before.
    help.commandSpec().usageMessage().sortOptions(false);
    return help.optionListExcludingGroups(
        help.commandSpec().options().stream()
            .filter(option -> !option.inherited() && !option.hidden())
            .toList());
  }

  private static String sharedOptions(Help help) {
    List<String> names =
        help.commandSpec().options().stream()
            .filter(OptionSpec::inherited)
            .map(OptionSpec::longestName)
            .toList();
    if (names.isEmpty()) {
      return "";
    }
    Help.TextTable wrapped =
        Help.TextTable.forColumnWidths(
            help.colorScheme(), help.commandSpec().usageMessage().width());
    wrapped.addRowValues(String.join(", ", names));
    return "\nEvery command also takes these; 'davit --help' describes them:\n"
        + wrapped
            .toString()
            .lines()
            .map(line -> "  " + line.strip() + "\n")
            .collect(Collectors.joining());
  }
}
