package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.text.BadInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "completion",
        description = {
            "Print the script that makes Tab complete replank's commands in bash or zsh.",
            "It completes flags and their choices, and the contexts, pools and nodes of the cluster that the line names."
                    + " It waits for the cluster for $REPLANK_COMPLETION_TIMEOUT, or else 3s,"
                    + " and leaves out names that a shell would need quoted."
        },
        exitCodeList = {"0:Printed.", "2:Bad usage."},
        footer = {
            "  source <(replank completion bash)    In ~/.bashrc",
            "  source <(replank completion zsh)     In ~/.zshrc"
        })
final class CompletionCommand extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "bash|zsh", description = "Your shell. One script serves both.")
    String shell = "bash";

    @Override
    public Integer call() throws IOException {
        if (!Set.of("bash", "zsh").contains(shell)) {
            throw new BadInput("there is no completion for \"" + shell + "\". Give bash or zsh.");
        }
        try (InputStream script = Objects.requireNonNull(getClass().getResourceAsStream("completion.sh"))) {
            out().print(new String(script.readAllBytes(), StandardCharsets.UTF_8));
        }
        return ExitCode.DONE;
    }
}
