package dev.replank.cli.render;

import dev.replank.api.NodeUpgrade;
import dev.replank.engine.Action;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.probe.Sample;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import java.io.PrintWriter;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Prints a timestamped line for each event of a run that is worth reading. Close it before the run's result is printed. */
public final class ProgressPrinter implements RunDisplay {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ROOT);

    private record Failure(Outcome outcome, Instant shown) {}

    private final Consumer<String> lines;
    private final boolean blueGreen;
    private final Clock clock;
    private final WaitNotices waits = new WaitNotices();
    private final Map<Action.Key, Failure> failures = new HashMap<>();
    private final Map<String, Integer> failedInARow = new HashMap<>();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(new DaemonThreads("progress"));
    private List<NodeUpgrade> draining = List.of();
    private String lastLine = "";
    private boolean suspended;
    private boolean closed;

    public ProgressPrinter(PrintWriter err) {
        this(err::println, Clock.system(ZoneId.systemDefault()), false);
    }

    ProgressPrinter(Consumer<String> lines, Clock clock, boolean blueGreen) {
        this.lines = lines;
        this.blueGreen = blueGreen;
        this.clock = clock;
        // The loop is silent while it waits, so a wait's age needs a timer of its own.
        var unused = timer.scheduleWithFixedDelay(this::showWaits, 1, 1, TimeUnit.SECONDS);
    }

    @Override
    public synchronized void accept(RunEvent event) {
        if (event instanceof RunEvent.Began began) {
            ActionLines.began(began.action(), blueGreen).forEach(this::print);
        } else if (event instanceof RunEvent.Ended ended) {
            ended(ended.action(), ended.outcome());
        } else if (event instanceof RunEvent.Drains drains) {
            ActionLines.drains(draining, drains.open()).forEach(this::print);
            draining = drains.open();
        } else if (event instanceof RunEvent.Waiting waiting) {
            waits.update(waiting.waits(), clock.instant());
        } else if (event instanceof RunEvent.Warned warned) {
            HaltReport.lines(warned.finding().asWarning()).forEach(this::print);
        } else if (event instanceof RunEvent.Stopping stopping
                && !stopping.halt().isPause()) {
            // The report of the halt gives the cause. After a signal there may be no time for that.
            Halt halt = stopping.halt();
            print(
                    halt.reason().isShutdown()
                            ? "Stopping: " + firstLine(halt.message())
                            : "Stopping: tidying up first. The cause follows.");
        } else if (event instanceof RunEvent.Suspended suspension) {
            suspended = true;
            print("Suspended, changing nothing: " + suspension.reason());
        } else if (event instanceof RunEvent.Defect defect) {
            StackTraces.of(defect.cause()).forEach(this::print);
        } else if (event instanceof RunEvent.Resumed) {
            suspended = false;
            print("Resumed");
        }
    }

    @Override
    public synchronized void sample(Sample sample) {
        if (closed) {
            return;
        }
        if (!sample.failed()) {
            Integer failed = failedInARow.remove(sample.url());
            if (failed != null) {
                print("Probe " + sample.url() + ": answers again, after " + Words.count(failed, "failed request"));
            }
        } else if (failedInARow.merge(sample.url(), 1, Integer::sum) == 1) {
            print("Probe " + sample.url() + ": failing: " + sample.failure());
        }
    }

    synchronized void showWaits() {
        if (!closed && !suspended) {
            waits.takeLines(clock.instant()).forEach(this::print);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        timer.shutdown();
    }

    private void ended(Action action, Outcome outcome) {
        if (outcome.is(Outcome.Result.DONE)) {
            failures.remove(action.key());
            // Two gates in a row may each examine the control plane.
            ActionLines.done(action, outcome, blueGreen).stream()
                    .filter(line -> !(action instanceof Action.Examine && line.equals(lastLine)))
                    .forEach(this::print);
        } else if (!outcome.is(Outcome.Result.STALE) && isWorthRepeating(action, outcome)) {
            failures.put(action.key(), new Failure(outcome, clock.instant()));
            print("Cannot " + action.describe() + (outcome.is(Outcome.Result.FAILED) ? ": " : " for now: ")
                    + firstLine(outcome.detailWithOutput()));
        }
    }

    private boolean isWorthRepeating(Action action, Outcome outcome) {
        Failure last = failures.get(action.key());
        return last == null
                || !last.outcome().equals(outcome)
                || !clock.instant().isBefore(last.shown().plus(WaitNotices.REMINDER));
    }

    /** Further lines, such as a hook's output, are printed only if the failure halts the run. */
    private static String firstLine(String text) {
        return PlainText.lines(text).stream().findFirst().orElse("");
    }

    void print(String line) {
        lastLine = line;
        lines.accept(TIME.format(LocalTime.now(clock)) + " " + PlainText.line(line));
    }
}
