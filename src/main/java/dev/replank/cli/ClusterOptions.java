package dev.replank.cli;

import dev.replank.kube.Connection;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Names the cluster. As with kubectl, the flags may stand before or after the command, and the later one counts. */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class ClusterOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "The kubeconfig (default: $KUBECONFIG, else ~/.kube/config).")
    @Nullable
    String kubeconfig;

    @Option(names = "--context", paramLabel = "NAME", description = "Its context (default: the current one).")
    @Nullable
    String context;

    Connection connect() {
        String file = kubeconfig();
        return Connection.open(file == null ? null : Path.of(file), context());
    }

    Connection untried() {
        String file = kubeconfig();
        return Connection.untried(file == null ? null : Path.of(file), context());
    }

    /** The flags that aim a suggested command at the same cluster, each after a space, quoted for a shell. */
    String asFlags() {
        return flag("--kubeconfig", kubeconfig()) + flag("--context", context());
    }

    private @Nullable String kubeconfig() {
        return chosen(kubeconfig, beforeCommand().kubeconfig);
    }

    private @Nullable String context() {
        return chosen(context, beforeCommand().context);
    }

    private ClusterOptions beforeCommand() {
        return ((Main) command.root().userObject()).cluster;
    }

    /** To kubectl an empty value, as from an unset shell variable, is no value. */
    private static @Nullable String chosen(@Nullable String after, @Nullable String before) {
        String value = after != null ? after : before;
        return value == null || value.isEmpty() ? null : value;
    }

    private static String flag(String name, @Nullable String value) {
        return value == null ? "" : " " + name + " " + Terminal.quoted(value);
    }
}
