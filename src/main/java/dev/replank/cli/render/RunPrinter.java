package dev.replank.cli.render;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Ref;
import dev.replank.engine.Halt;
import dev.replank.kube.client.Connection;
import dev.replank.rules.Finding;
import dev.replank.rules.LateRollback;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.PlainText;
import dev.replank.text.ShellCommand;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.RunOutcome;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;

/**
 * Says why an upgrade was refused or how its run ended, with the commands that carry it on.
 *
 * @param invocation the flags with which those commands reach the same cluster and platform
 */
public record RunPrinter(
        PrintWriter out, PrintWriter err, Invocation invocation, BiFunction<Upgrade, Invocation, NextSteps> steps) {
    public RunPrinter(PrintWriter out, PrintWriter err, Invocation invocation) {
        this(out, err, invocation, NextSteps::of);
    }

    /** Returns the exit code, or throws {@link BadInput} for a rollback that can never succeed. */
    public int print(Refused refused) {
        Upgrade upgrade = refused.upgrade();
        if (refused.reason() == Refused.Reason.NOTHING_UNFINISHED) {
            out.println("No upgrade is unfinished: nothing to do.");
            return ExitCode.DONE;
        }
        tell("Blocked: " + cause(refused));
        if (refused.reason() == Refused.Reason.OTHER_UPGRADE && upgrade != null) {
            NextSteps.of(upgrade, invocation).lines().forEach(this::tell);
            tell("To give it up as it stands: " + deletion(upgrade));
        }
        if (refused.reason() != Refused.Reason.BLOCKERS) {
            repeatOnStdout("The upgrade is blocked, and nothing was changed.");
        }
        return ExitCode.BLOCKED;
    }

    /** Returns the exit code. */
    public int print(RunOutcome.Ended run, Connection connection) {
        Ref name = run.upgrade().ref();
        Upgrade latest = run.latest();
        Halt halt = run.result().halt();
        BlueGreenStatus blueGreen =
                latest == null ? null : latest.status().stage().blueGreen();
        if (latest != null && blueGreen != null) {
            UpgradeText.blueGreen(run.view(), latest).forEach(this::say);
            if (halt == null && blueGreen.step() == BlueGreenStatus.Step.LEAVING) {
                say("Pool " + blueOf(latest) + " is empty and stays cordoned. It is yours to remove.");
            }
        }
        if (halt == null) {
            out.println(
                    name + (run.rolledBack() ? " is rolled back" : " is complete") + ", after " + timeOf(run) + ".");
            // A rollback fails if the upgrade was removing its last marks already, and so completed.
            return run.upgrade().spec().controls().rollback() && !run.rolledBack() ? ExitCode.FAILED : ExitCode.DONE;
        }
        boolean waiting = run.isPaused() && latest != null && latest.status().phase() == UpgradeStatus.Phase.WAITING;
        String verdict = name + (waiting ? " waits for you." : " is paused.");
        if (run.isPaused()) {
            tell(waiting ? verdict + " The old pool stays, cordoned." : verdict);
        } else {
            verdict = name + " is halted: " + halt.message().lines().findFirst().orElse("");
            HaltReport.print(err, run.result(), invocation.replank("repair"));
            HaltReport.printDiagnostics(this::tell, connection, run.view(), halt);
            if (latest != null && latest.spec().rollingUpdate().strategy() == Strategy.PLATFORM) {
                tell("An update that the platform has begun goes on without replank.");
            }
        }
        if (latest != null) {
            steps.apply(latest, invocation).lines().forEach(this::tell);
        }
        repeatOnStdout(verdict);
        return run.isPaused() ? ExitCode.PAUSED : ExitCode.FAILED;
    }

    public String cause(Refused refused) {
        List<Finding> findings = refused.findings();
        return switch (refused.reason()) {
            case BLOCKERS -> {
                Finding first = findings.get(0);
                String more = findings.size() == 1 ? "" : " The plan shows " + (findings.size() - 1) + " more.";
                yield first.object() + " (" + first.code() + "). " + first.message() + more + " Nothing was changed.";
            }
            case LEASE_HELD ->
                refused.detail() + " is upgrading this cluster now. Follow it with "
                        + invocation.replank("status", "--watch") + ", or stop it with " + invocation.replank("pause")
                        + ".";
            case LEASE_LOST ->
                "the Lease was lost before the upgrade began. Nothing was changed. Run the same command again.";
            case BACKUP_FAILED ->
                refused.detail() + " Nothing was changed. To upgrade without a backup, add --no-backup.";
            default -> {
                Upgrade upgrade = Objects.requireNonNull(refused.upgrade());
                yield upgrade.ref() + " " + stateOf(upgrade, refused);
            }
        };
    }

    private String stateOf(Upgrade upgrade, Refused refused) {
        String job = Commands.title(upgrade.spec());
        boolean rollback = upgrade.spec().controls().rollback();
        ShellCommand resume = invocation.steer("resume");
        List<Finding> pinned = refused.findings();
        String more = pinned.size() == 1 ? " is" : " and " + (pinned.size() - 1) + " more are";
        return switch (refused.reason()) {
            case OTHER_UPGRADE ->
                "(" + job + ") is " + (rollback ? "being rolled back." : "unfinished, and asks for something else.");
            case NOT_BEGUN ->
                "has not begun, so it must pass a plan first. Begin it with "
                        + NextSteps.of(upgrade, invocation).forward();
            case NOT_BLUE_GREEN -> incomplete("it is not blue-green. Carry it on with " + resume);
            case NOT_ON_GREEN ->
                incomplete("its pods have not all been moved to the new pool. Carry it on with " + resume);
            case ROLLING_BACK ->
                incomplete("it is being rolled back. Finish that with " + invocation.steer("rollback"));
            case PINNED -> incomplete(pinned.get(0).object() + more + " pinned to " + blueOf(upgrade));
            case PLATFORM_UPDATE ->
                throw new BadInput(
                        upgrade.ref() + " is the platform's own update, which replank cannot take back. Finish it with "
                                + resume + ", or give it up: " + deletion(upgrade));
            case BLUE_GIVEN_UP ->
                throw new BadInput(
                        upgrade.ref() + " has begun to give up its old pool, so there is no way back. Finish it with "
                                + invocation.steer("complete") + ".");
            case ALREADY_UPGRADED ->
                throw new BadInput(upgrade.ref()
                        + " has upgraded every node, and only an unfinished upgrade is rolled back without its name."
                        + (upgrade.spec().isRolling()
                                ? " To take it back" + (upgrade.finished() ? "" : " once it is complete") + ", run "
                                        + invocation.onPlatform("rollback", upgrade.name()) + ". Before it, "
                                        + LateRollback.whatRan(upgrade) + "."
                                : " " + LateRollback.wayBack(upgrade)));
            default -> throw new IllegalArgumentException("only the operator is refused for " + refused.reason());
        };
    }

    private static String incomplete(String cause) {
        return "cannot be completed, as " + cause + ". Nothing was changed.";
    }

    private static String blueOf(Upgrade upgrade) {
        return BlueGreenPools.of(upgrade).title(BlueGreenPools.Side.BLUE);
    }

    private ShellCommand deletion(Upgrade upgrade) {
        return invocation.kubectlOn("delete", "upgrade", upgrade.ref());
    }

    /** For a CI log that keeps no stderr. */
    private void repeatOnStdout(String verdict) {
        if (!out.equals(err) && !Terminal.interactive()) {
            say(verdict);
        }
    }

    private void tell(String line) {
        err.println(PlainText.line(line));
    }

    private void say(String line) {
        out.println(PlainText.line(line));
    }

    /** A resumed upgrade counts from its creation, with the time in which it stood still. */
    private static String timeOf(RunOutcome.Ended run) {
        String own = Durations.format(run.took().truncatedTo(ChronoUnit.SECONDS));
        Duration whole = Duration.between(run.upgrade().meta().created(), Instant.now());
        return run.upgrade().hasBegun() && whole.compareTo(run.took()) > 0
                ? Frame.brief(whole) + ", " + own + " of that in this run"
                : own;
    }
}
