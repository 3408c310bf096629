package dev.replank.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives a repeatable option all the words up to the next option, as a shell leaves them after it has expanded a glob. */
final class ShellGlob implements CommandLine.IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's interface has the Stack.
    public void consumeParameters(Stack<String> words, ArgSpec option, CommandSpec command) {
        List<String> files = new ArrayList<>(option.<List<String>>getValue());
        int before = files.size();
        while (!words.isEmpty() && (words.peek().equals("-") || !words.peek().startsWith("-"))) {
            files.add(words.pop());
        }
        if (files.size() == before) {
            throw new CommandLine.ParameterException(
                    command.commandLine(),
                    "Missing required parameter for option '" + ((OptionSpec) option).longestName() + "' ("
                            + option.paramLabel() + ")");
        }
        option.setValue(files);
    }
}
