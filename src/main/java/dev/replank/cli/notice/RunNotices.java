package dev.replank.cli.notice;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cli.render.Commands;
import dev.replank.cli.render.NextSteps;
import dev.replank.cluster.Invocation;
import dev.replank.engine.Call;
import dev.replank.engine.Halt;
import dev.replank.engine.RunEvent;
import dev.replank.engine.Wait;
import dev.replank.rules.FindingCode;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import dev.replank.upgrade.FollowRunner;
import dev.replank.upgrade.RunOutcome;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Words the events of the runs in one context. */
record RunNotices(String context, Invocation invocation, BiFunction<Upgrade, Invocation, NextSteps> steps) {

    static final String INTERACTIVE = "interactive";
    static final String HALTING = "halting";

    Notice start(Upgrade upgrade) {
        String state =
                upgrade.spec().controls().rollback() ? "rolling-back" : upgrade.hasBegun() ? "resumed" : "started";
        return of(Notice.Event.START, state, upgrade, "", List.of(Commands.title(upgrade.spec())), status());
    }

    /** Tells of what needs the user while the run goes on. */
    Consumer<RunEvent> inMidRun(Upgrade upgrade, Consumer<Notice> tell) {
        AtomicReference<@Nullable Halt> stopping = new AtomicReference<>();
        return event -> {
            Halt halt = stopping.get();
            if (event instanceof RunEvent.Began began && began.action() instanceof Call.Confirm question) {
                tell.accept(question(upgrade, question.subject().name()));
            } else if (event instanceof RunEvent.Stopping stop) {
                stopping.set(stop.halt());
            } else if (event instanceof RunEvent.Warned warned
                    && warned.finding().code() == FindingCode.CANNOT_HALT
                    && halt != null
                    && !halt.isPause()) {
                // The run lasts as long as the other tool's update, which only the user can stop.
                List<String> cause = List.of(
                        halt.message(),
                        warned.finding().message(),
                        warned.finding().fix());
                tell.accept(of(Notice.Event.HALT, HALTING, upgrade, Words.of(halt.reason()), cause, List.of()));
            }
        };
    }

    private Notice question(Upgrade upgrade, String node) {
        return of(
                Notice.Event.WAIT,
                "waiting-for-you",
                upgrade,
                INTERACTIVE,
                List.of("Upgrade node " + node + "? Answer in the terminal where replank runs."),
                List.of());
    }

    /** The operator cannot begin or carry on the Upgrade until someone changes it or the cluster. */
    Notice blocked(Upgrade upgrade, String reason, String message) {
        return of(
                Notice.Event.WAIT,
                "blocked",
                upgrade,
                reason,
                List.of(message),
                List.of(invocation
                        .kubectlOn("describe", "upgrade", upgrade.ref())
                        .toString()));
    }

    Notice end(RunOutcome.Ended run) {
        Halt halt = run.result().halt();
        if (halt == null) {
            boolean tooLate = run.upgrade().spec().controls().rollback() && !run.rolledBack();
            return done(
                    run,
                    run.rolledBack() ? "rolled-back" : "complete",
                    tooLate ? "The upgrade completed before it could be rolled back." : "");
        }
        Upgrade latest = run.latest();
        boolean waiting = run.isPaused() && latest != null && latest.status().phase() == UpgradeStatus.Phase.WAITING;
        NextSteps next = latest == null ? null : steps.apply(latest, invocation);
        return stop(
                run,
                halt,
                waiting ? "waiting-for-you" : run.isPaused() ? "paused" : "halted",
                next == null ? List.of() : List.of(next.forward()),
                next != null && next.asksPrometheus() ? NextSteps.NEEDS_PROMETHEUS : "");
    }

    Notice endOfFollow(FollowRunner.Result result, boolean succeeded) {
        Halt halt = result.run().result().halt();
        return succeeded || halt == null
                ? done(
                        result.run(),
                        "complete",
                        "Followed the replacement of " + Words.count(result.replaced(), "node") + ".")
                : stop(result.run(), halt, "halted", status(), "");
    }

    /** An error ended a run that had begun. */
    Notice failure(String upgrade, String cause) {
        return new Notice(Notice.Event.HALT, "halted", context, upgrade, "error", List.of(cause), status());
    }

    /** The refusal is null if only stderr has the cause. */
    Notice fleetStop(@Nullable Notice refusal) {
        List<String> cause =
                new ArrayList<>(List.of("No later context is begun. The fleet's command carries on from here."));
        cause.addAll(0, refusal == null ? List.of("The cause is on stderr.") : refusal.cause());
        return new Notice(
                Notice.Event.HALT,
                refusal == null ? "blocked" : refusal.state(),
                context,
                "",
                refusal == null ? "" : refusal.reason(),
                cause,
                List.of());
    }

    private Notice done(RunOutcome.Ended run, String state, String remark) {
        String took = "The run took " + Durations.format(run.took().truncatedTo(ChronoUnit.SECONDS)) + ".";
        return of(Notice.Event.END, state, run.upgrade(), "", List.of(remark, took), List.of());
    }

    /** What a hook or a node printed is left out, as it may hold a secret. */
    private Notice stop(RunOutcome.Ended run, Halt halt, String state, List<String> carryOn, String note) {
        List<String> cause = new ArrayList<>(List.of(halt.message()));
        List<String> next = new ArrayList<>(carryOn);
        List<String> released =
                run.result().released().stream().map(pod -> pod.ref().path()).toList();
        if (!released.isEmpty()) {
            cause.add("Still released: " + Words.some(released, 3) + ".");
            next.add(0, invocation.replank("repair").toString());
        }
        cause.add(note);
        halt.waits().stream()
                .map(Wait::reason)
                .filter(reason -> !halt.message().contains(reason))
                .forEach(cause::add);
        return of(
                run.isPaused() ? Notice.Event.WAIT : Notice.Event.HALT,
                state,
                run.upgrade(),
                Words.of(halt.reason()),
                cause,
                next);
    }

    private Notice of(
            Notice.Event event, String state, Upgrade upgrade, String reason, List<String> cause, List<String> next) {
        return new Notice(event, state, context, upgrade.name(), reason, cause, next);
    }

    private List<String> status() {
        return List.of(invocation.replank("status").toString());
    }
}
