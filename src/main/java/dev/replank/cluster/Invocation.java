package dev.replank.cluster;

import dev.replank.text.ShellCommand;
import java.util.ArrayList;
import java.util.List;

/**
 * The flags that replank was started with, as far as the commands that it suggests must repeat them. Pasted without
 * them, a command could act on another cluster.
 *
 * @param cluster {@code --kubeconfig} and {@code --context}
 * @param platform those that say who makes the machines, such as {@code --hooks}
 * @param run those that say how a run asks and reports, such as {@code --yes}
 */
public record Invocation(List<String> cluster, List<String> platform, List<String> run) {
    public static final Invocation NONE = new Invocation(List.of(), List.of(), List.of());

    public ShellCommand kubectl(String... words) {
        return ShellCommand.of("kubectl").with(words).with(cluster);
    }

    /** {@code kubectl VERB TYPE NAME} for one object, and then further words. */
    public ShellCommand kubectlOn(String verb, String type, Ref object, String... more) {
        ShellCommand command = ShellCommand.of("kubectl", verb);
        // A PodDisruptionBudget may be named "--all".
        boolean likeFlag = object.name().startsWith("-");
        List<String> namespace = object.namespace().isEmpty() ? List.of() : List.of("-n", object.namespace());
        return (likeFlag
                        ? command.with(type + "/" + object.name()).with(namespace)
                        : command.with(type).with(namespace).with(object.name()))
                .with(more)
                .with(cluster);
    }

    /** For a command that needs only the cluster, such as {@code status}, {@code check} or {@code drain}. */
    public ShellCommand replank(String... words) {
        return replank(List.of(words));
    }

    public ShellCommand replank(List<String> words) {
        return ShellCommand.of("replank").with(words).with(cluster);
    }

    /** For a {@code plan} or {@code upgrade} that the user has not yet agreed to, and so without {@code --yes}. */
    public ShellCommand onPlatform(String... words) {
        return ShellCommand.of("replank").with(words).with(platform).with(cluster);
    }

    /** The command that lists the versions which a cloud offers. It takes no hooks. */
    public ShellCommand available() {
        List<String> words = new ArrayList<>(platform);
        words.remove("--hooks-use-context");
        int hooks = words.indexOf("--hooks");
        if (hooks >= 0) {
            words.subList(hooks, hooks + 2).clear();
        }
        return ShellCommand.of("replank", "status", "--available").with(words).with(cluster);
    }

    /** For a command that carries this upgrade on: {@code resume}, {@code rollback} or {@code complete}. */
    public ShellCommand steer(String command) {
        return ShellCommand.of("replank", command).with(platform).with(run).with(cluster);
    }
}
