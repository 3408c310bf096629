package dev.replank.engine.loop;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.Engine;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives an engine: applies a world's signals to the view, asks the engine, and starts what it asks for. The loop wakes
 * on a signal or at the engine's next deadline, and never blocks on an action.
 *
 * <p>While the API server is out of reach, the engine is not asked and timers stand still: a stale view is no ground
 * for acting, and an outage must not time a wait out. Timers also leave out any time that the process was suspended.
 */
public final class Loop {
    private static final Duration LONGEST_OUTAGE = Duration.ofHours(1);
    private static final Duration OUTAGE_WHEN_STOPPING = Duration.ofSeconds(3);

    /** Timers stay stopped for up to this long after an outage, while the scheduler and the controllers recover. */
    private static final Duration RECOVERY = Duration.ofMinutes(1);

    /** If the loop wakes later than this after its deadline, the process was suspended. */
    private static final Duration LATE = Duration.ofSeconds(3);

    private static final String EXPECTED_OUTAGE =
            "the API server does not answer, which is usual while the control plane is upgraded.";

    private final World world;
    private final Store store;
    private final List<Consumer<RunEvent>> listeners;
    private final Expectations expectations = new Expectations();
    private final UnconfirmedWrites unconfirmed = new UnconfirmedWrites();
    private final Map<String, String> disconnected = new LinkedHashMap<>();
    private final Set<List<Object>> warned = new HashSet<>();
    private List<Wait> waits = List.of();
    private Instant disconnectedSince = Instant.MIN;
    private Instant recoveredAt = Instant.MIN;
    private @Nullable Halt cutOff;
    private boolean listenerHasThrown;

    public Loop(World world, Store store, Consumer<RunEvent> listener) {
        this(world, store, List.of(listener));
    }

    public Loop(World world, Store store, List<Consumer<RunEvent>> listeners) {
        this.world = world;
        this.store = store;
        this.listeners = listeners;
    }

    public RunResult run(Engine engine) {
        Instant now = world.now();
        // What happened before the run, such as a lost watch or an interrupt, comes before any decision.
        Instant wake = now;
        expectations.begin(store, now);
        while (true) {
            Instant then = now;
            Instant beat = then.plus(world.heartbeat());
            Instant asked = beat.isBefore(wake) ? beat : wake;
            List<Signal> signals = world.await(asked);
            now = world.now();
            boolean watched = !now.isBefore(then) && now.isBefore((asked.isAfter(then) ? asked : then).plus(LATE));
            if (watched) {
                count(then, now);
            } else {
                skip(Duration.between(then, now), now);
            }
            if (watched && signals.isEmpty() && now.isBefore(wake) && asked.isBefore(wake)) {
                continue;
            }
            for (Signal signal : signals) {
                apply(signal, now);
            }
            if (cutOff != null) {
                return abandon(cutOff);
            }
            if (!disconnected.isEmpty()) {
                Halt halt = expectations.halt();
                boolean shuttingDown = halt != null && halt.reason().isShutdown();
                wake = disconnectedSince.plus(shuttingDown ? OUTAGE_WHEN_STOPPING : longestOutage());
                if (!wake.isAfter(now)) {
                    String cause = halt == null ? "gave up after " + Durations.format(longestOutage()) : halt.message();
                    String outage = disconnected.values().iterator().next();
                    return abandon(new Halt(HaltReason.CUT_OFF, cause + ", with the cluster out of reach: " + outage));
                }
                continue;
            }
            Decision decision;
            try {
                decision = engine.decide(store, expectations, now);
            } catch (RuntimeException defect) {
                publish(new RunEvent.Defect(defect));
                // Halt, and ask the engine again: it may still manage to hand pods back.
                Halt halt = Halt.failure("a defect in replank: " + defect + " at "
                        + Arrays.stream(defect.getStackTrace()).findFirst().orElse(null));
                if (expectations.halt() != null) {
                    return abandon(halt);
                }
                stop(halt);
                wake = now;
                continue;
            }
            carryOut(decision);
            RunResult result = decision.result();
            if (result != null) {
                return result.halt() == null
                        ? result
                        : new RunResult(result.halt(), withUnconfirmed(result.released()));
            }
            // While timers are stopped, a deadline that is a moment away never comes, and the loop would spin.
            boolean timersStopped = expectations.halt() == null && recoveredAt.isAfter(now);
            Instant soonest = timersStopped ? now.plusMillis(50) : now;
            wake = unconfirmed.startDueReads(world, decision.wake().isAfter(soonest) ? decision.wake() : soonest);
        }
    }

    private void count(Instant then, Instant now) {
        Instant from = expectations.halt() == null && recoveredAt.isAfter(then) ? recoveredAt : then;
        if (disconnected.isEmpty() && now.isAfter(from)) {
            expectations.pass(Duration.between(from, now));
        }
    }

    /** The process was suspended, or the clock was set. The view needs time to catch up, as after an outage. */
    private void skip(Duration gap, Instant now) {
        disconnectedSince = disconnected.isEmpty() ? disconnectedSince : disconnectedSince.plus(gap);
        recoveredAt = now.plus(Durations.shorter(RECOVERY, gap.abs()));
    }

    /** An API server that is being upgraded may stay away for as long as that upgrade may take. */
    private Duration longestOutage() {
        return upgradeOfControlPlane()
                .map(upgrade -> upgrade.spec().timeouts().controlPlane())
                .orElse(LONGEST_OUTAGE);
    }

    private Optional<Upgrade> upgradeOfControlPlane() {
        return store.unfinishedUpgrade()
                .filter(upgrade -> upgrade.status().openControlPlaneUpgrade() != null
                        && upgrade.status().movesControlPlane());
    }

    private void carryOut(Decision decision) {
        expectations.time(decision.timers());
        for (Finding warning : decision.warnings()) {
            if (warned.add(warning.key())) {
                publish(new RunEvent.Warned(warning));
            }
        }
        for (Action action : decision.actions()) {
            expectations.began(action, store);
            publish(new RunEvent.Began(action));
            world.start(action);
        }
        if (!decision.waits().equals(waits)) {
            waits = decision.waits();
            publish(new RunEvent.Waiting(waits));
        }
        Halt halt = decision.halt();
        if (halt != null) {
            stop(halt);
        }
    }

    private void apply(Signal signal, Instant now) {
        if (signal instanceof Signal.Changed changed) {
            ClusterObject before = store.get(changed.object().ref());
            store.put(changed.object());
            if (before == null
                    || before.meta().version() < changed.object().meta().version()) {
                publishChange(before, store.get(changed.object().ref()));
            }
            if (before != null
                    && !before.uid().equals(changed.object().uid())
                    && before.meta().version() <= changed.object().meta().version()) {
                forget(before.uid());
            }
        } else if (signal instanceof Signal.Removed removed) {
            ClusterObject before = store.get(removed.ref());
            store.remove(removed.ref(), removed.uid());
            if (store.get(removed.ref()) == null) {
                publishChange(before, null);
            }
            forget(removed.uid());
        } else if (signal instanceof Signal.Listed listed) {
            for (ClusterObject object : listed.objects()) {
                ClusterObject before = store.get(object.ref());
                if (before == null || before.meta().version() < object.meta().version()) {
                    expectations.relisted(before, object, now);
                }
            }
            store.replace(listed.kind(), listed.objects(), listed.version());
            publish(new RunEvent.Relisted(listed.kind()));
            expectations.gone(store).forEach(pod -> forget(pod.uid()));
        } else if (signal instanceof Signal.Finished finished) {
            unconfirmed.resolve(finished, now).forEach(each -> finish(each.action(), each.outcome(), now));
        } else if (signal instanceof Signal.Disconnected gone) {
            if (disconnected.isEmpty()) {
                disconnectedSince = now;
                publish(new RunEvent.Suspended(upgradeOfControlPlane().isPresent() ? EXPECTED_OUTAGE : gone.reason()));
            }
            disconnected.put(gone.source(), gone.reason());
        } else if (signal instanceof Signal.Reconnected reconnected) {
            if (disconnected.remove(reconnected.source()) != null && disconnected.isEmpty()) {
                recoveredAt = now.plus(Durations.shorter(
                        RECOVERY, Duration.between(disconnectedSince, now).multipliedBy(3)));
                publish(new RunEvent.Resumed());
            }
        } else if (signal instanceof Signal.LeaseLost leaseLost) {
            cutOff = new Halt(HaltReason.CUT_OFF, leaseLost.holder() + " has taken over the upgrade");
        } else if (signal instanceof Signal.Defect defect) {
            publish(new RunEvent.Defect(defect.cause()));
        } else if (signal instanceof Signal.Probed probed) {
            expectations.probed(probed.failure());
        } else if (signal instanceof Signal.Gated gated) {
            expectations.gated(gated.reading());
        } else if (signal instanceof Signal.Alarm alarm && expectations.halt() == null) {
            stop(Halt.failure(alarm.reason()).withActivity(CurrentActivity.describe(store, expectations)));
        } else if (signal instanceof Signal.HandOver && expectations.halt() == null) {
            stop(new Halt(HaltReason.HANDED_OVER, "its operator stopped, and the next one carries on")
                    .withActivity(CurrentActivity.describe(store, expectations)));
        } else if (signal instanceof Signal.Interrupted) {
            Halt halt = expectations.halt();
            disconnectedSince = now;
            if (halt == null) {
                stop(new Halt(HaltReason.INTERRUPT, "interrupted"));
            } else if (!halt.reason().isShutdown()) {
                stop(halt.withReason(HaltReason.INTERRUPT));
            }
        }
    }

    private void publishChange(@Nullable ClusterObject before, @Nullable ClusterObject after) {
        if (after != null) {
            expectations.changed(before, after);
        }
        if (before != null || after != null) {
            publish(new RunEvent.Changed(before, after));
        }
    }

    private void finish(Action action, Outcome reported, Instant now) {
        Outcome outcome = reported.is(Outcome.Result.DONE) && changedNothing(action)
                ? new Outcome(Outcome.Result.REFUSED, "the API server took the change, but admission undid it")
                : reported;
        if (action instanceof Action.SaveProgress save && reported.is(Outcome.Result.DONE)) {
            // An older CRD prunes the moved workloads from the status, and this run must still watch them.
            expectations.remember(save.status());
        }
        expectations.ended(action, outcome, now);
        publish(new RunEvent.Ended(action, outcome));
        if (action instanceof Action.Write write && store.current(write.target()) == null) {
            forget(write.target().uid());
        }
    }

    /** The patch's reply is in the view by now, so an unchanged object means that admission undid the patch. */
    private boolean changedNothing(Action action) {
        return (action instanceof Action.EditNode
                        || action instanceof Action.HandBack
                        || action instanceof Action.SaveProgress)
                && ((Action.Write) action).target().equals(store.get(action.subject()));
    }

    /** Listeners hear that an eviction ended before they hear that its pod is gone, even if the watch was quicker. */
    private void forget(String uid) {
        if (expectations.leaving().contains(uid)
                && expectations.underWay().stream()
                        .anyMatch(action -> action.key().id().equals(uid))) {
            return;
        }
        Pod pod = expectations.forget(uid);
        if (pod != null) {
            publish(new RunEvent.Gone(pod));
        }
    }

    private void stop(Halt halt) {
        if (expectations.halt() == null) {
            publish(new RunEvent.Stopping(halt));
        }
        expectations.halt(halt);
    }

    private RunResult abandon(Halt halt) {
        return new RunResult(halt, withUnconfirmed(store.releasedPods()));
    }

    /** Adds the pods that may be released: an unanswered release may have happened, and an unanswered eviction may not. */
    private List<Pod> withUnconfirmed(List<Pod> released) {
        Map<Ref, Pod> all = new TreeMap<>();
        for (Action action : expectations.underWay()) {
            if (action instanceof Action.ReleasePod release) {
                all.put(release.subject(), release.target());
            } else if (action instanceof Action.Evict evict && evict.target().released()) {
                all.put(evict.subject(), evict.target());
            }
        }
        released.forEach(pod -> all.put(pod.ref(), pod));
        return List.copyOf(all.values());
    }

    /** A listener that throws must not end the run, which may have pods released. */
    private void publish(RunEvent event) {
        for (Consumer<RunEvent> listener : listeners) {
            try {
                listener.accept(event);
            } catch (RuntimeException defect) {
                if (!listenerHasThrown) {
                    listenerHasThrown = true;
                    publish(new RunEvent.Defect(defect));
                    publish(new RunEvent.Warned(Finding.warning(
                            FindingCode.DEFECT,
                            new Ref("Program", "", "replank"),
                            "Some progress will go untold, through a defect: " + defect + ".",
                            "The run itself is not affected. --verbose shows the stack trace to report.")));
                }
            }
        }
    }
}
