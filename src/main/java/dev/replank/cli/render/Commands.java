package dev.replank.cli.render;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Labels;
import dev.replank.text.Durations;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Spells flags, for commands that the user can paste. */
public final class Commands {

    private Commands() {}

    /** What a message calls the job. The rollback of a finished upgrade has the flags that went forward, which would mislead. */
    public static String title(UpgradeSpec spec) {
        return spec.target().isLateRollback()
                ? "rollback " + spec.target().rollbackOf()
                : job(spec).toString();
    }

    /** The flags that tell this spec's job from any other. */
    public static ShellCommand job(UpgradeSpec spec) {
        List<String> words = new ArrayList<>();
        UpgradeSpec.Target target = spec.target();
        add(words, "--to", target.to());
        add(words, "--image", target.image());
        if (target.replaceAll()) {
            words.add("--replace-all");
        }
        add(words, "--older-than", target.olderThan().isZero() ? "" : Durations.formatWithDays(target.olderThan()));
        if (target.ifRebootRequired()) {
            words.add("--if-reboot-required");
        }
        if (target.drifted()) {
            words.add("--drifted");
        }
        if (target.addons()) {
            words.add("--addons");
        }
        UpgradeSpec.Scope scope = spec.scope();
        Strategy strategy = spec.rollingUpdate().strategy();
        var roles = scope.roles().stream().sorted().map(Words::of).toList();
        scope.pools().forEach(pool -> add(words, "--pool", pool));
        add(words, "--instance-group-roles", String.join(",", roles));
        add(words, "--include", scope.include().stream().sorted().map(Words::of).collect(Collectors.joining(",")));
        add(words, "-l", scope.selector());
        add(words, "--pool-label", scope.poolLabel());
        add(words, "--only", scope.only() == UpgradeSpec.Part.BOTH ? "" : Words.of(scope.only()));
        add(words, "--strategy", strategy == Strategy.SURGE ? null : strategy);
        add(words, "--green", spec.green().pool());
        Labels.pairs(spec.green().labels()).forEach(label -> add(words, "--green-label", label));
        spec.green().addresses().forEach(address -> add(words, "--green-address", address));
        return new ShellCommand(words);
    }

    public static void add(List<String> words, String flag, @Nullable Object value) {
        if (value != null && !value.toString().isEmpty()) {
            words.addAll(List.of(flag, value.toString()));
        }
    }
}
