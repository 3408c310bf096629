package dev.replank.plan;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Call;
import dev.replank.plan.sim.Behaviour;
import dev.replank.rules.Replicas;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a simulation assumes. A pod starts as quickly as its controller's pods did, by their timestamps, and a workload
 * keeps as many unhealthy pods as it has now.
 */
public final class Assumptions implements Behaviour {
    static final Duration BOOT = Duration.ofMinutes(3);
    public static final Duration CONTROL_PLANE = Duration.ofMinutes(10);
    private static final Duration STOP = Duration.ofSeconds(10);
    private static final Duration START = Duration.ofSeconds(30);

    /** Each distinct moment costs the engine a decision, so a large cluster's start times are rounded. */
    static final int MANY_PODS = 2_000;

    private static final int COARSE_SECONDS = 20;

    private final Instant now;
    private final int grain;
    private final Map<Ref, Duration> starts = new HashMap<>();
    private final Map<Ref, Integer> unhealthy = new HashMap<>();
    private final @Nullable Duration usualStart;

    public Assumptions(View view, Instant now) {
        this.now = now;
        grain = view.all(Kind.POD, Pod.class).size() > MANY_PODS ? COARSE_SECONDS : 1;
        Map<Ref, List<Duration>> seen = new HashMap<>();
        for (Pod pod : view.all(Kind.POD, Pod.class)) {
            Ref controller = controllerOf(pod);
            Instant since = pod.status().since();
            if (isUnhealthy(pod) && !pod.belongsToNode() && !Replicas.isWarmingUp(view, pod, now)) {
                unhealthy.merge(controller, 1, Integer::sum);
            } else if (pod.serving() && since != null && pod.status().restarts() == 0) {
                Duration took = Duration.between(pod.meta().created(), since);
                // A pod that turned ready much later has probably been unready in between.
                if (!took.isNegative() && took.compareTo(Pod.LONGEST_START) <= 0) {
                    seen.computeIfAbsent(controller, unused -> new ArrayList<>())
                            .add(took);
                }
            }
        }
        seen.forEach((controller, times) -> starts.put(controller, median(times)));
        usualStart = starts.isEmpty() ? null : median(new ArrayList<>(starts.values()));
    }

    /** As a sentence's clauses, for the user. */
    public String describe(boolean hostedControlPlane) {
        return (hostedControlPlane ? "the control plane takes " + Durations.format(CONTROL_PLANE) + ", " : "")
                + "a machine takes " + Durations.format(BOOT) + ", a pod stops within " + Durations.format(STOP)
                + (usualStart == null
                        ? " and starts in " + Durations.format(START) + ", as no pod's timestamps say"
                        : " and starts as its timestamps show (median " + Durations.format(usualStart)
                                + (grain > 1 ? ", to the nearest " + grain + "s)" : ")"));
    }

    @Override
    public Duration boot(Call call) {
        return call.subject().equals(Ref.CONTROL_PLANE) ? CONTROL_PLANE : BOOT;
    }

    @Override
    public @Nullable Duration start(Pod pod, View view) {
        Ref controller = controllerOf(pod);
        Integer atStart = unhealthy.get(controller);
        if (atStart != null
                && !isCuredByRollback(pod, view)
                && view.podsControlledBy(controller).stream()
                                .filter(this::isUnhealthy)
                                .count()
                        < atStart) {
            return null;
        }
        // Timestamps count whole seconds, and no pod starts in none.
        long seconds = starts.getOrDefault(controller, Objects.requireNonNullElse(usualStart, START))
                .toSeconds();
        return Duration.ofSeconds(Math.max(1, (seconds + grain / 2) / grain) * grain);
    }

    @Override
    public Duration stop(Pod pod) {
        return Durations.shorter(STOP, pod.spec().grace());
    }

    @Override
    public Duration reaction() {
        return Duration.ZERO;
    }

    private boolean isUnhealthy(Pod pod) {
        return pod.active() && pod.scheduled() && !pod.serving() && !pod.isStartingAt(now);
    }

    private static Ref controllerOf(Pod pod) {
        OwnerReference controller = pod.meta().controller();
        return controller == null || pod.released() ? pod.ref() : controller.ref(pod.namespace());
    }

    private static Duration median(List<Duration> times) {
        Collections.sort(times);
        return times.get(times.size() / 2);
    }

    /** A rollback is asked for because the upgraded nodes are at fault, so a pod is taken to work on any other. */
    private static boolean isCuredByRollback(Pod pod, View view) {
        Node node = view.node(pod.node());
        return node != null
                && !NodeMark.DONE.holdsFor(node)
                && view.unfinishedUpgrade()
                        .filter(upgrade -> upgrade.status().rollingBack())
                        .isPresent();
    }
}
