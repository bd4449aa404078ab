package io.adverb.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code adverb completion}. */
@Command(
        name = "completion",
        description = "Print the script with which a shell completes adverb's commands and options.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  source <(adverb completion bash)      in ~/.bashrc",
            "  source <(adverb completion zsh)       in ~/.zshrc"
        })
final class CompletionCommand implements Runnable {
    /** In lower case, as they are typed and completed. */
    enum Shell {
        bash,
        zsh
    }

    /** One script serves both today. Asking lets a shell get its own without breaking anyone's profile. */
    @Parameters(paramLabel = "SHELL", description = "bash or zsh.")
    Shell shell = Shell.bash;

    @Spec
    CommandSpec spec;

    @Override
    public void run() {
        spec.commandLine().getOut().print(AutoComplete.bash("adverb", Main.withEveryCommand()));
    }
}
