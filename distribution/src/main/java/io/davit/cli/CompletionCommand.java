package io.davit.cli;

import java.io.PrintWriter;
import java.util.Locale;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Print a completion script: source <(davit completion bash).")
final class CompletionCommand implements Runnable {
  enum Shell {
    BASH,
    ZSH;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Spec private CommandSpec spec;

  @Parameters(index = "0", paramLabel = "SHELL", description = "bash or zsh.")
  private Shell shell;

  @Override
  public void run() {
    PrintWriter out = spec.commandLine().getOut();
    // The script turns on zsh's bash emulation itself, but that needs the completion system.
    if (shell == Shell.ZSH) {
      out.println("(( $+functions[compdef] )) || { autoload -U compinit && compinit; }");
    }
    out.print(AutoComplete.bash("davit", spec.root().commandLine()));
  }
}
