package dev.replank.engine.loop;

import dev.replank.api.MovedWorkload;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.GateReading;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Timer;
import dev.replank.engine.TimerChanges;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the loop remembers for the engine. Whatever is about one object is dropped when that object goes. */
public final class Expectations implements Observations {

    private final MisplacementBudget misplacements = new MisplacementBudget();
    private final Map<Action.Key, Action> underWay = new LinkedHashMap<>();
    private final Map<String, Map<String, Attempt>> attempts = new HashMap<>();
    private final Map<String, Pod> leaving = new HashMap<>();
    private final Map<String, Map<String, Action.Write>> departures = new HashMap<>();
    /** By node, the UIDs of the pods that were there at the first departure of its drain. */
    private final Map<String, Set<String>> residents = new HashMap<>();

    private final ReadinessLog readiness = new ReadinessLog();
    private final Map<Ref, MovedWorkload> moved = new HashMap<>();
    private final Map<String, Upgrade> upgrades = new HashMap<>();
    private final Timers timers = new Timers();
    private @Nullable Halt halt;
    private String probeFailure = "";
    private GateReading gates = GateReading.UNGATED;

    @Override
    public Collection<Action> underWay() {
        return underWay.values();
    }

    @Override
    public boolean isUnderWay(Action.Key key) {
        return underWay.containsKey(key);
    }

    @Override
    public @Nullable Attempt lastAttempt(Action.Key key) {
        return attempts.getOrDefault(key.id(), Map.of()).get(key.verb());
    }

    @Override
    public Set<String> leaving() {
        return leaving.keySet();
    }

    @Override
    public Collection<Action.Write> departures(String node) {
        return departures.getOrDefault(node, Map.of()).values();
    }

    @Override
    public boolean isNewcomer(Pod pod) {
        Set<String> first = residents.get(pod.node());
        return first != null && !first.contains(pod.uid());
    }

    @Override
    public boolean hasSecondChance(Pod starting) {
        return misplacements.areLeftFor(starting);
    }

    @Override
    public Duration elapsed(Timer timer) {
        return timers.elapsed(timer);
    }

    @Override
    public Set<Timer> timers() {
        return timers.started();
    }

    @Override
    public @Nullable Set<?> progressAt(Timer timer) {
        return timers.progressAt(timer);
    }

    @Override
    public @Nullable Halt halt() {
        return halt;
    }

    @Override
    public String probeFailure() {
        return probeFailure;
    }

    @Override
    public GateReading gates() {
        return gates;
    }

    @Override
    public @Nullable Duration readyFor(Pod pod) {
        return readiness.readyFor(pod);
    }

    @Override
    public Map<String, Relapse> relapses() {
        return readiness.relapses();
    }

    @Override
    public @Nullable MovedWorkload moved(Ref workload) {
        return moved.get(workload);
    }

    @Override
    public @Nullable Upgrade upgrade(String name) {
        return upgrades.get(name);
    }

    /** Takes in what was there before the run. */
    void begin(View view, Instant now) {
        view.all(Kind.POD, Pod.class).forEach(pod -> readiness.found(pod, now));
        view.all(Kind.UPGRADE, Upgrade.class).forEach(upgrade -> changed(null, upgrade));
    }

    /** Takes in a change that only a relist showed. A pod that restarted meanwhile may have been ready in between. */
    void relisted(@Nullable ClusterObject before, ClusterObject after, Instant now) {
        changed(before, after);
        if (after instanceof Pod pod && !readiness.relapses().containsKey(pod.uid())) {
            readiness.found(pod, now);
        }
    }

    /** Takes in an object that the view has gained, or a newer version of one. */
    void changed(@Nullable ClusterObject before, ClusterObject after) {
        if (after instanceof Pod pod) {
            readiness.changed(before instanceof Pod was && was.uid().equals(pod.uid()) ? was : null, pod);
        } else if (after instanceof Upgrade upgrade
                && upgrades.getOrDefault(upgrade.name(), upgrade).uid().equals(upgrade.uid())) {
            upgrades.put(upgrade.name(), upgrade);
            if (!upgrade.finished()) {
                remember(upgrade.status());
            }
        }
    }

    void remember(UpgradeStatus status) {
        UpgradeStatus.Start start = status.start();
        if (start != null) {
            start.moved().forEach(each -> moved.put(each.workload(), each));
        }
    }

    void probed(String failure) {
        probeFailure = failure;
    }

    void gated(GateReading reading) {
        gates = reading;
    }

    void halt(Halt why) {
        halt = why;
    }

    void began(Action action, View view) {
        underWay.put(action.key(), action);
        Pod pod = departing(action);
        if (pod != null) {
            leaving.put(pod.uid(), pod);
            residents.computeIfAbsent(
                    pod.node(), node -> view.podsOn(node).stream().map(Pod::uid).collect(Collectors.toSet()));
            departures
                    .computeIfAbsent(pod.node(), unused -> new LinkedHashMap<>())
                    .put(pod.uid(), (Action.Write) action);
        }
    }

    void ended(Action action, Outcome outcome, Instant now) {
        Action.Key key = action.key();
        underWay.remove(key);
        Attempt last = lastAttempt(key);
        int setbacks = outcome.is(Result.DONE) ? 0 : (last == null ? 0 : last.setbacks()) + 1;
        int done = (last == null ? 0 : last.done()) + (outcome.is(Result.DONE) ? 1 : 0);
        attempts.computeIfAbsent(key.id(), unused -> new HashMap<>(2))
                .put(key.verb(), new Attempt(outcome, now, setbacks, done));
        if (outcome.is(Result.DONE)) {
            misplacements.count(action);
            timers.end(new Timer.OfAction(key)::equals);
            if (action instanceof Action.SaveProgress save) {
                List<String> open =
                        save.status().turns().stream().map(NodeUpgrade::node).toList();
                departures.keySet().retainAll(open);
                residents.keySet().retainAll(open);
            }
        } else if (departing(action) != null) {
            leaving.remove(key.id());
        }
    }

    /** Forgets an object, and returns it if it is a pod that this run evicted or deleted. */
    @Nullable
    Pod forget(String uid) {
        attempts.remove(uid);
        readiness.forget(uid);
        timers.end(holder -> (holder instanceof Timer.OfObject object
                        && object.uid().equals(uid))
                || (holder instanceof Timer.OfAction action && action.key().id().equals(uid)));

        return leaving.remove(uid);
    }

    /** The evicted and deleted pods that the view no longer holds. */
    List<Pod> gone(View view) {
        return leaving.values().stream()
                .filter(pod -> view.current(pod) == null)
                .sorted(Comparator.comparing(Pod::ref))
                .toList();
    }

    void time(TimerChanges changes) {
        timers.apply(changes);
    }

    void pass(Duration time) {
        timers.pass(time);
        readiness.pass(time);
    }

    private static @Nullable Pod departing(Action action) {
        if (action instanceof Action.Evict evict) {
            return evict.target();
        }
        return action instanceof Action.DeletePod delete ? delete.target() : null;
    }
}
