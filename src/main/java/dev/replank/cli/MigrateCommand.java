package dev.replank.cli;

import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Ref;
import dev.replank.kube.RolloutTarget;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.migrate.Migration;
import dev.replank.migrate.SelectorChange;
import dev.replank.migrate.WorkloadMove;
import dev.replank.migrate.WorkloadNames;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "migrate",
        description = {
            "Move pinned workloads to other nodes, by their nodeSelector and their own rollout.",
            "It checks first that they fit, takes one at a time, and restores the selector of one that fails."
        },
        footer = {
            "  replank migrate deployment/cart -n shop --node-selector blue/green=green",
            "  replank migrate deployment/cart -n shop --undo"
        })
final class MigrateCommand extends ClusterCommand {
    @Parameters(
            paramLabel = "KIND/NAME",
            arity = "1..*",
            description = "Deployments and StatefulSets, in the order to move them.")
    List<String> names = new ArrayList<>();

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "The workloads' namespace. Default: the context's.")
    String namespace = "";

    @Option(
            names = "--node-selector",
            paramLabel = "KEY=VALUE",
            description = "A nodeSelector key to set. The other keys stay. Repeatable.")
    List<String> pairs = new ArrayList<>();

    @Option(names = "--undo", description = "Put back what the last migration changed.")
    boolean undo;

    @Option(
            names = "--print-patch",
            description = "Print the change as a patch for kustomize or kubectl patch. Checks and changes nothing.")
    boolean printPatch;

    @Option(
            names = "--ready-timeout",
            paramLabel = "DURATION",
            description = "How long each further pod may take to be ready. Default: 10m.")
    Duration readyTimeout = UpgradeSpec.Timeouts.DEFAULT.ready();

    @Mixin
    ConfirmOptions confirm = new ConfirmOptions();

    @Override
    public Integer call() {
        Map<String, String> wanted = Labels.parse(pairs);
        if (wanted.isEmpty() && !undo) {
            throw new BadInput("there is nowhere to migrate to. Add --node-selector KEY=VALUE, or --undo.");
        }
        if (readyTimeout.isZero()) {
            throw new BadInput("--ready-timeout must be longer than 0.");
        }
        try (Connection connection = connect()) {
            List<WorkloadMove> moves = moves(connection, wanted);
            if (printPatch) {
                out().print(moves.stream().map(WorkloadMove::patch).collect(Collectors.joining("---\n")));
                return ExitCode.DONE;
            }
            if (moves.isEmpty()) {
                return ExitCode.DONE;
            }
            try (Migration migration = new Migration(connection, readyTimeout, this::tell)) {
                List<String> blockers = migration.blockers(moves);
                blockers.forEach(blocker -> tell("Blocked: " + blocker));
                if (!blockers.isEmpty()) {
                    tell("Nothing was changed.");
                    return ExitCode.BLOCKED;
                }
                moves.forEach(move -> move.warnings().forEach(warning -> tell("Warning: " + warning)));
                String order = moves.stream()
                        .map(move -> move.ref() + " to " + move.change().destination())
                        .collect(Collectors.joining(", then "));
                String question =
                        "Move " + order + " in context " + connection.contextName() + "? Every pod is replaced.";
                int answer = confirm.ask(err(), question);
                return answer == ExitCode.DONE ? run(migration, moves) : answer;
            }
        }
    }

    private List<WorkloadMove> moves(Connection connection, Map<String, String> wanted) {
        Map<Ref, RolloutTarget> targets = new LinkedHashMap<>();
        String in = namespace.isEmpty() ? connection.namespace() : namespace;
        for (String name : names) {
            RolloutTarget found = WorkloadNames.find(connection, name, in);
            targets.putIfAbsent(found.workload().ref(), found);
        }
        List<WorkloadMove> moves = new ArrayList<>();
        targets.forEach((ref, target) -> {
            WorkloadMove move = undo
                    ? WorkloadMove.back(target, wanted)
                    : printPatch
                            ? new WorkloadMove(target, new SelectorChange(Map.of(), wanted), false)
                            : WorkloadMove.to(target, wanted);
            if (move == null) {
                tell(ref + (undo ? " has no migration to undo." : " has that nodeSelector already."));
            } else {
                moves.add(move);
            }
        });
        return moves;
    }

    @SuppressWarnings("try") // The signal handlers stay installed while their resource is open.
    private int run(Migration migration, List<WorkloadMove> moves) {
        try (Interrupts unused = new Interrupts(migration::interrupt)) {
            for (int index = 0; index < moves.size(); index++) {
                WorkloadMove move = moves.get(index);
                String failure = attempt(migration, move);
                if (failure != null) {
                    tell("error: " + failure);
                    moves.subList(index + 1, moves.size()).forEach(left -> tell(left.ref() + " was not changed."));
                    return ExitCode.FAILED;
                }
                print(move.ref() + " runs on " + move.change().destination() + ".");
            }
        }
        return ExitCode.DONE;
    }

    private static @Nullable String attempt(Migration migration, WorkloadMove move) {
        try {
            return migration.carryOut(move);
        } catch (ClusterError e) {
            return e.reason() + " If " + move.ref() + " is part-way, the same command carries on.";
        }
    }
}
