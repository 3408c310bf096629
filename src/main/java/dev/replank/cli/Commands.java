package dev.replank.cli;

import dev.replank.model.Labels;
import dev.replank.model.Request;
import dev.replank.model.Role;
import dev.replank.model.ShellCommand;
import dev.replank.model.Strategy;
import dev.replank.model.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Flags for the user to paste. */
final class Commands {

    private Commands() {}

    /** The flags that tell this request's job from any other. */
    static ShellCommand job(Request request) {
        List<String> words = new ArrayList<>();
        Request.Target target = request.target();
        add(words, "--to", target.to() == null ? "" : target.to().toString());
        add(words, "--image", target.image());
        if (target.replaceAll()) {
            words.add("--replace-all");
        }
        request.scope().pools().forEach(pool -> add(words, "--pool", pool));
        add(
                words,
                "--instance-group-roles",
                request.scope().roles().stream().sorted().map(Role::toString).collect(Collectors.joining(",")));
        add(words, "-l", request.scope().selector().toString());
        add(words, "--pool-label", request.scope().poolLabel());
        add(
                words,
                "--only",
                request.scope().only() == Request.Part.BOTH
                        ? ""
                        : Words.of(request.scope().only()));
        add(
                words,
                "--strategy",
                request.pace().strategy() == Strategy.SURGE
                        ? ""
                        : request.pace().strategy().toString());
        add(words, "--green", request.green().pool());
        Labels.pairs(request.green().labels()).forEach(label -> add(words, "--green-label", label));
        request.green().addresses().forEach(address -> add(words, "--green-address", address));
        return new ShellCommand(words);
    }

    static void add(List<String> words, String flag, String value) {
        if (!value.isEmpty()) {
            words.add(flag);
            words.add(value);
        }
    }
}
