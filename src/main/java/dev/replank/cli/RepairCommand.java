package dev.replank.cli;

import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.HaltReport;
import dev.replank.cli.render.ProgressPrinter;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.upgrade.Repair;
import dev.replank.upgrade.RepairPlan;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "repair",
        description = {
            "Clean up after a replank that died: released pods, temporary PDBs, taints and cordons.",
            "It shows them first, and leaves alone what a running one may own."
        },
        exitCodeList = {
            "0:Repaired, or nothing to repair.",
            "1:A pod could not be settled, or a mark could not be removed.",
            "2:Bad usage or input, or no terminal and no --yes.",
            "3:You said no, or the pods belong to an upgrade that is running."
        },
        footer = {"  replank repair", "  replank repair --actor drain/node-1 --yes"})
final class RepairCommand extends ClusterCommand {
    @Option(
            names = "--actor",
            paramLabel = "NAME",
            description = "Settle this actor's pods before they are overdue, because you know that it has stopped. An "
                    + "actor is a name such as drain/node-1 or guard. Repeatable.")
    Set<String> actors = new HashSet<>();

    @Option(
            names = "--ready-timeout",
            paramLabel = "DURATION",
            description = "How long to wait for a workload to have all its replicas without the released pod. "
                    + "Default: 10m.")
    Duration readyTimeout = Duration.ofMinutes(10);

    @Mixin
    ConfirmOptions confirm = new ConfirmOptions();

    @Override
    public Integer call() {
        if (readyTimeout.isZero() || readyTimeout.isNegative()) {
            throw new BadInput("--ready-timeout must be more than 0. Give a duration such as 10m.");
        }
        try (Connection connection = connect()) {
            Repair repair = new Repair(connection, actors, readyTimeout, run -> {
                new ProgressPrinter(err()).follow(run);
                run.onClose(new Interrupts(run::interrupt)::close);
            });
            RepairPlan plan = repair.plan(this::tell);
            plan.lines.forEach(this::print);
            if (plan.isEmpty()) {
                print("Nothing to repair.");
                return plan.unreadable ? ExitCode.FAILED : ExitCode.DONE;
            }
            out().flush();
            int answer = confirm.ask(err(), "Repair context " + connection.contextName() + "?");
            if (answer != ExitCode.DONE) {
                return answer;
            }
            int exitCode = report(repair.apply(plan, this::tell));
            return plan.unreadable ? ExitCode.FAILED : exitCode;
        }
    }

    private int report(Repair.Result result) {
        List<String> flags = actors.stream().map(actor -> "--actor=" + actor).toList();
        HaltReport.print(err(), result.run(), invocation().replank("repair").with(flags));
        boolean settled = result.run().halt() == null;
        if (result.leaseHolder() != null) {
            tell("Blocked: " + result.leaseHolder()
                    + " is upgrading this cluster now, so the upgrade's pods are left to it. Follow it with "
                    + invocation().replank("status") + ".");
        } else if (settled) {
            print("Repaired.");
        }
        return !settled ? ExitCode.FAILED : result.leaseHolder() != null ? ExitCode.BLOCKED : ExitCode.DONE;
    }
}
