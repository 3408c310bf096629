package dev.replank.cli;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.PlanText;
import dev.replank.kube.Driver;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Harm;
import dev.replank.plan.Plan;
import dev.replank.upgrade.Handover;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.SavedPlan;
import dev.replank.upgrade.StartPlan;
import dev.replank.upgrade.fleet.FleetRecord;
import dev.replank.upgrade.providers.Providers;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One cluster's part in a fleet's upgrade. Its {@code upgrade} command runs twice: first as far as the question, and again when its
 * turn has come, with a fresh plan that may do no harm but what the first one showed.
 */
final class FleetTurn {
    final FleetMember member;

    /** The cluster as it was before the first plan. */
    final FleetRecord before;

    private boolean takenEarlier;
    private boolean due;
    private @Nullable UpgradeSpec request;
    private @Nullable SavedPlan shown;
    private @Nullable Interrupts interrupts;
    private @Nullable List<String> stakes;

    FleetTurn(FleetMember member, FleetRecord before) {
        this.member = member;
        this.before = before;
        command().turn = this;
    }

    /** Plans, and changes nothing. */
    void plan(Set<FleetRecord> takenByRunUnderWay) {
        takenEarlier = takenByRunUnderWay.contains(before);
        member.run();
    }

    /** Whether the plan is ready, and has something to do. */
    boolean hasWork() {
        return stakes != null;
    }

    /** What the user agrees to, beside the cluster's name. */
    List<String> stakes() {
        return Objects.requireNonNull(stakes);
    }

    void take(PrintWriter out, PrintWriter err) {
        due = true;
        command().confirm.agree();
        member.printTo(out, err);
        command().announcing(() -> {
            member.attempt(this::runUnlessAnotherCluster);
            if (member.failed()) {
                command().tell("error: " + member.row().note());
                command().announcer.failed(member.row().note());
            }
            if (member.exitCode() != ExitCode.DONE) {
                command().announcer.stopsFleet();
            }
            return member.exitCode();
        });
    }

    /** Ctrl-C may come too late to halt this cluster, and must still spare the next. */
    boolean wasInterrupted() {
        return interrupts != null && interrupts.received();
    }

    /** Whether this request has been carried out here, as part of this fleet's run or since its plan. */
    boolean isDone(Connection connection, UpgradeSpec spec) {
        request = spec;
        Upgrade done = (due ? FleetRecord.read(connection) : before).completed(spec);
        if (done == null) {
            return false;
        }
        if (due) {
            Upgrade earlier = before.completed(spec);
            if (earlier != null && earlier.uid().equals(done.uid())) {
                return false;
            }
            FleetRecord.mark(connection, done);
            command().tell(done.ref() + " has replaced the nodes since they were planned: nothing to do.");
            return true;
        }
        if (!takenEarlier) {
            return false;
        }
        member.show(
                FleetRow.of("done", done.ref() + " did it " + ago(done) + ", in the run that this one carries on."));
        return true;
    }

    /** Takes note of the first plan, and refuses a later one that goes beyond it. */
    boolean refuses(Connection connection, StartPlan start) {
        Plan plan = start.plan();
        if (shown == null) {
            shown = new SavedPlan(
                    Instant.now(),
                    plan.verdict(),
                    List.of(),
                    before.identity(),
                    plan.spec(),
                    null,
                    plan.upgradesControlPlane(),
                    Harm.in(plan));
            FleetRow row = FleetRow.of(plan, plan.refusals(), List.of());
            Upgrade earlier = before.completed(plan.spec());
            member.show(
                    earlier != null && plan.verdict() == Plan.Verdict.READY
                            ? row.withNote("Again: " + earlier.ref() + " did the same " + ago(earlier) + ".")
                            : row);
            return start.refused() == null && plan.resumes() != null && isDrivenElsewhere(connection, plan.resumes());
        }
        List<String> news = start.refused() == null ? shown.newIn(plan) : List.of();
        if (!news.isEmpty()) {
            block("has changed since its plan was shown.");
            news.forEach(each -> command().tell("  New: " + each));
            command().tell("  Nothing was changed here. The same command shows the new plan, and asks again.");
        }
        return !news.isEmpty();
    }

    /** The command has come as far as its question. Returns whether it must stop there, as the fleet asks once for all. */
    boolean waitsToAsk(Providers providers, Plan plan) {
        if (!due) {
            if (command().confirm.isAnswerable()) {
                // A platform that cannot begin must show now, before any cluster is touched.
                providers.open(plan.spec());
            }
            stakes = UpgradeCommand.stakesOf(plan);
        }
        return !due;
    }

    /** The Upgrade is stored, and no node has been touched yet. */
    void begins(Upgrade upgrade, Interrupts signals) {
        interrupts = signals;
        if (FleetRecord.isNeededFor(upgrade.spec())) {
            try (Connection connection = command().untried()) {
                FleetRecord.mark(connection, upgrade);
            }
        }
    }

    /** The whole fleet is done, so the same request is a new one from now on. */
    void forget() {
        if (request != null && !FleetRecord.isNeededFor(request)) {
            return;
        }
        try (Connection connection = command().untried()) {
            FleetRecord.read(connection).unmark(connection);
        }
    }

    private boolean isDrivenElsewhere(Connection connection, Upgrade unfinished) {
        Driver driver = Handover.read(connection, unfinished, command()::tell).driver();
        if (driver.state() != Driver.State.ALIVE) {
            return false;
        }
        command().refuse(new Refused(Refused.Reason.LEASE_HELD, unfinished, List.of(), driver.name()));
        member.show(FleetRow.of("blocked", driver.name() + " is upgrading it now."));
        return true;
    }

    private int runUnlessAnotherCluster() {
        try (Connection connection = command().connect()) {
            if (!FleetRecord.read(connection).isSameClusterAs(before)) {
                block("now reaches another cluster than the one that was planned. Check the kubeconfig.");
                return ExitCode.BLOCKED;
            }
        }
        return command().call();
    }

    private void block(String predicate) {
        String cause = "context " + member.context + " " + predicate;
        command().tell("Blocked: " + cause);
        command().announcer.notRun("blocked", "", cause);
    }

    private UpgradeCommand command() {
        return (UpgradeCommand) member.command;
    }

    private static String ago(Upgrade upgrade) {
        Duration since = Duration.between(upgrade.endedAt(), Instant.now());
        return PlanText.roughly(since) + " ago";
    }
}
