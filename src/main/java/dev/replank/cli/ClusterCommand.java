package dev.replank.cli;

import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.options.PlatformOptions;
import dev.replank.cli.options.PrometheusOptions;
import dev.replank.cli.render.Commands;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.RunPrinter;
import dev.replank.cluster.Invocation;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.upgrade.Refused;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** A command that names a cluster. As with kubectl, the flags may stand before or after it, and the later one counts. */
abstract class ClusterCommand extends Subcommand {
    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "The kubeconfig. Default: $KUBECONFIG, else ~/.kube/config, else the pod's service account.")
    @Nullable
    String kubeconfig;

    @Option(
            names = "--context",
            paramLabel = "CONTEXT",
            description = "The kubeconfig's context to use. Default: the current one.")
    @Nullable
    String context;

    /** Set if this command is the part of a {@code --contexts} command that serves one cluster. */
    @Nullable
    FleetMember member;

    /** Whether this command stands for several clusters, and so must leave the work to one command for each. */
    final boolean isFleet(FleetOptions fleet) {
        return fleet.isGiven() && member == null;
    }

    /** One command for each context, in order. */
    final List<FleetMember> members(FleetOptions fleet) {
        if (chosen("--context") != null) {
            throw new BadInput("--context names one cluster, and --contexts several. Leave one of them out.");
        }
        fleet.checkOtherFlags();
        String file = chosen("--kubeconfig");
        List<String> known = Connection.contexts(file == null ? null : Path.of(file));
        return fleet.choose(known, invocation().kubectl("config", "get-contexts")).stream()
                .map(name -> FleetMember.of(name, fleet.argumentsFor(name)))
                .toList();
    }

    /** Gives the fleet's table its row for this cluster, if there is a fleet. */
    final void summarize(Supplier<FleetRow> row) {
        if (member != null) {
            member.show(row.get());
        }
    }

    Connection connect() {
        return untried().tried();
    }

    final Connection untried() {
        String file = chosen("--kubeconfig");
        return Connection.untried(file == null ? null : Path.of(file), chosen("--context"), invocation());
    }

    int refuse(Refused refused) {
        return new RunPrinter(out(), err(), invocation()).print(refused);
    }

    /** The flags of this command that a suggested command must repeat. */
    final Invocation invocation() {
        List<String> cluster = new ArrayList<>();
        Stream.of("--kubeconfig", "--context").forEach(flag -> Commands.add(cluster, flag, chosen(flag)));
        Stream<OptionSpec> asking = Stream.concat(
                        Stream.of("--yes", "--interactive", "--report"), PrometheusOptions.FILE_FLAGS.stream())
                .map(command::findOption);
        // The --report of plan, which asks nothing, is not that of a run.
        List<String> run = command.findOption("--yes") == null ? List.of() : given(asking.filter(Objects::nonNull));
        return new Invocation(cluster, given(PlatformOptions.class), run);
    }

    /** The flags of this group that were given, for a command that the user can paste. */
    final List<String> given(Class<?> group) {
        var groups = command.mixins().values().stream().filter(mixin -> group.isInstance(mixin.userObject()));
        return given(groups.flatMap(mixin -> mixin.options().stream()));
    }

    private static List<String> given(Stream<OptionSpec> flags) {
        List<String> words = new ArrayList<>();
        flags.forEach(flag -> {
            Object value = flag.getValue();
            String name = flag.longestName();
            if (value instanceof List<?> values) {
                values.forEach(each -> words.add(name + "=" + each));
            } else if (!Objects.equals(value, flag.initialValue())) {
                words.addAll(value instanceof Boolean ? List.of(name) : List.of(name, value.toString()));
            }
        });
        return words;
    }

    /** To kubectl an empty value, as from an unset shell variable, is no value. */
    private @Nullable String chosen(String flag) {
        String after = command.findOption(flag).getValue();
        String value = after != null ? after : command.root().findOption(flag).getValue();
        return value == null || value.isEmpty() ? null : value;
    }
}
