package dev.replank.cli;

import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.upgrade.fleet.FleetRecord;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * {@code upgrade --contexts}. It plans every cluster, and touches none unless all can start. It then asks once, takes them one at a
 * time in the order given, and stops at the first that does not end with 0. Progress is kept in the clusters, so the same command
 * carries on from any machine.
 *
 * @param text where the plans and the tables go
 */
record FleetUpgrade(UpgradeCommand whole, FleetOptions options, List<FleetMember> members, PrintWriter text) {
    int run() {
        List<FleetTurn> turns = plan();
        printPlans();
        List<String> stopped = names(members.stream().filter(member -> member.exitCode() != ExitCode.DONE));
        if (!stopped.isEmpty()) {
            String cause = String.join(", ", stopped) + " cannot start, so no cluster was changed.";
            whole.tell("Blocked: " + cause + " Put that right, or narrow --contexts.");
            whole.announcer.notRun("blocked", "", cause);
            return FleetMember.worst(members);
        }
        List<FleetTurn> due = turns.stream().filter(FleetTurn::hasWork).toList();
        if (due.isEmpty()) {
            text.println("No context has anything left to upgrade.");
            if (whole.confirm.isAnswerable()) {
                forget(turns);
            }
            return ExitCode.DONE;
        }
        warnOfSharedGates();
        int answer = whole.ask(whole.confirm, question(due));
        if (answer != ExitCode.DONE) {
            // With nobody to ask, the command has done its job by showing the plans.
            return whole.confirm.isAnswerable() ? answer : ExitCode.DONE;
        }
        int exitCode = takeInOrder(due);
        if (exitCode == ExitCode.DONE) {
            forget(turns);
        }
        return exitCode;
    }

    /** Returns the turns of the clusters that could be read. */
    private List<FleetTurn> plan() {
        Map<FleetMember, FleetRecord> records = new ConcurrentHashMap<>();
        FleetMember.sideBySide(
                FleetSurvey.READS_AT_ONCE,
                members,
                member -> member.attempt(() -> {
                    ((UpgradeCommand) member.command).checkRequest();
                    try (Connection connection = member.command.connect()) {
                        records.put(member, FleetRecord.read(connection));
                    }
                    return ExitCode.DONE;
                }));
        Map<FleetMember, FleetTurn> turns = new LinkedHashMap<>();
        for (FleetMember member : members) {
            FleetRecord record = records.get(member);
            if (record != null) {
                member.attempt(() -> {
                    refuseSecondContext(record, turns.values());
                    turns.put(member, new FleetTurn(member, record));
                    return ExitCode.DONE;
                });
            }
        }
        Set<FleetRecord> taken = FleetRecord.takenByRunUnderWay(records.values(), Instant.now());
        FleetMember.sideBySide(
                FleetSurvey.PLANS_AT_ONCE,
                members,
                member -> Optional.ofNullable(turns.get(member)).ifPresent(turn -> turn.plan(taken)));
        return List.copyOf(turns.values());
    }

    /** Skipping it would not do: if staging's context leads to production, production would go first. */
    private static void refuseSecondContext(FleetRecord record, Collection<FleetTurn> earlier) {
        for (FleetTurn turn : earlier) {
            if (turn.before.isSameClusterAs(record)) {
                throw new BadInput(
                        "It reaches the same cluster as context " + turn.member.context + ". Leave one of them out.");
            }
        }
    }

    private void printPlans() {
        for (FleetMember member : members) {
            if (!(member.stdout() + member.stderr()).isEmpty()) {
                member.printHeading(text, "");
                text.print(member.stdout());
                text.flush();
                whole.err().print(member.stderr());
                whole.err().flush();
                text.println();
            }
        }
        printTable(FleetMember.rows(members));
    }

    private void warnOfSharedGates() {
        List<String> shared = new ArrayList<>();
        if (options.isShared("--probe")) {
            shared.add("--probe");
        }
        if (options.isShared("--prometheus") || !options.isGiven("--prometheus")) {
            Stream.of("--gate-query", "--gate-alerts").filter(options::isShared).forEach(shared::add);
        }
        if (!shared.isEmpty() && members.size() > 1) {
            whole.tell("Warning: every context is judged by the same " + String.join(" and ", shared)
                    + ". To give each its own, put {context} in the URL or the query.");
        }
    }

    private static String question(List<FleetTurn> due) {
        return UpgradeCommand.question(
                String.join(", then ", names(due.stream().map(turn -> turn.member))),
                due.stream().flatMap(turn -> turn.stakes().stream()).distinct().toList());
    }

    private int takeInOrder(List<FleetTurn> due) {
        Map<String, FleetRow> rows = FleetMember.rows(members);
        rows.replaceAll((context, row) -> FleetRow.of(row.status(), row.note()));
        due.forEach(turn -> rows.put(turn.member.context, FleetRow.of("not-started", "")));
        int exitCode = ExitCode.DONE;
        String stop = "";
        for (int i = 0; i < due.size() && exitCode == ExitCode.DONE; i++) {
            FleetTurn turn = due.get(i);
            FleetMember member = turn.member;
            text.println();
            member.printHeading(text, ", " + (i + 1) + " of " + due.size());
            turn.take(Objects.requireNonNullElse(whole.jsonOut, text), whole.err());
            rows.put(member.context, outcome(member));
            exitCode = member.exitCode();
            stop = "Stopped at context " + member.context;
            if (exitCode == ExitCode.DONE && turn.wasInterrupted() && i + 1 < due.size()) {
                exitCode = ExitCode.FAILED;
                stop = "Interrupted after context " + member.context;
            }
        }
        text.println();
        printTable(rows);
        whole.announcer.notRun(
                switch (exitCode) {
                    case ExitCode.DONE -> "complete";
                    case ExitCode.BLOCKED -> "blocked";
                    case ExitCode.PAUSED -> "paused";
                    default -> "halted";
                },
                "",
                exitCode == ExitCode.DONE ? "" : stop + ".");
        if (exitCode != ExitCode.DONE) {
            whole.tell(stop + ". The same command carries on from there.");
        }
        return exitCode;
    }

    private void printTable(Map<String, FleetRow> rows) {
        FleetRow.print(text, rows);
        whole.announcer.addToResult("contexts", FleetRow.json(rows));
    }

    private static FleetRow outcome(FleetMember member) {
        if (member.failed()) {
            return member.row();
        }
        String look = "See " + member.command.invocation().replank("status");
        return switch (member.exitCode()) {
            case ExitCode.DONE -> FleetRow.of("done", "");
            case ExitCode.BLOCKED -> FleetRow.of("blocked", "Nothing was changed here. The cause is above.");
            case ExitCode.PAUSED -> FleetRow.of("paused", look);
            default -> FleetRow.of("halted", look);
        };
    }

    private void forget(List<FleetTurn> turns) {
        for (FleetTurn turn : turns) {
            try {
                turn.forget();
            } catch (ClusterError | BadInput error) {
                whole.tell("Warning: context " + turn.member.context
                        + " may still count as done when this command is next run. " + error.getMessage());
            }
        }
    }

    private static List<String> names(Stream<FleetMember> chosen) {
        return chosen.map(member -> member.context).toList();
    }
}
