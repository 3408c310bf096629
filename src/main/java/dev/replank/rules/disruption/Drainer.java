package dev.replank.rules.disruption;

import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Pod;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How another tool replaces nodes, as far as their pods can tell. A plan plays these facts, and {@code follow} goes by
 * them.
 *
 * @param name as {@code --drainer} spells it
 * @param title as a message calls it
 * @param taint the key of the NoSchedule taint that it gives a node before the drain; empty if it only cordons
 */
public record Drainer(String name, String title, String taint, Pace pace, Patience patience, Set<Trait> traits) {
    /**
     * How many nodes of a pool it takes at a time.
     *
     * @param surge the machines that it adds beyond the pool's size
     * @param unavailable the nodes that it drains without having added a machine for them
     * @param pause how long it waits after each node's drain
     */
    public record Pace(IntOrPercent surge, IntOrPercent unavailable, Duration pause) {
        public Pace(int surge, int unavailable) {
            this(IntOrPercent.of(surge), IntOrPercent.of(unavailable), Duration.ZERO);
        }
    }

    /**
     * What it does about an eviction that is refused.
     *
     * @param limit for one node's drain; null if it tries for ever
     * @param deletes whether it deletes the remaining pods at the limit. If not, it gives the update up
     */
    public record Patience(Duration retry, @Nullable Duration limit, boolean deletes) {
        public static Patience endless(Duration retry) {
            return new Patience(retry, null, false);
        }

        public static Patience givesUpAfter(Duration limit, Duration retry) {
            return new Patience(retry, limit, false);
        }

        public static Patience deletesAfter(Duration limit, Duration retry) {
            return new Patience(retry, limit, true);
        }
    }

    public enum Trait {
        /** It upgrades each machine where it stands, and the node comes back. */
        REUSES_MACHINES,
        /** It adds its surge once, before the first drain, and drains those new nodes again at the end. */
        SCALES_IN,
        /** Its surge is for each zone of the pool, and does not make it drain more nodes at a time. */
        SURGES_BY_ZONE,
        /** It cordons all the pool's old nodes at once, so a cordon does not show which node it is draining. */
        CORDONS_ALL,
        /** It deletes pods, so that neither a PodDisruptionBudget nor a webhook is asked. */
        SKIPS_EVICTION,
        /** It never picks a node that has a pod whose PodDisruptionBudget allows no eviction, unless it deletes at a limit. */
        AVOIDS_SHUT_BUDGETS
    }

    /** How long a pod with no room waits for a machine that a drainer may be adding. */
    public static final Duration FOR_A_NEW_NODE = Duration.ofMinutes(3);

    /** A loop of {@code kubectl drain}, or kured. It is assumed for a node that no platform claims. */
    public static final Drainer KUBECTL = new Drainer(
            "kubectl",
            "kubectl drain",
            "",
            new Pace(0, 1),
            Patience.endless(Duration.ofSeconds(5)),
            Set.of(Trait.REUSES_MACHINES));

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** How many nodes of a pool of this size it drains at a time. */
    public int atOnce(int poolSize) {
        int surge = has(Trait.SURGES_BY_ZONE) ? 0 : pace.surge().roundedUp(poolSize);
        return Math.max(1, surge + pace.unavailable().roundedUp(poolSize));
    }

    public Drainer with(Pace changed) {
        return new Drainer(name, title, taint, changed, patience, traits);
    }

    public Drainer with(Patience changed) {
        return new Drainer(name, title, taint, pace, changed, traits);
    }

    public Drainer with(Trait trait) {
        return new Drainer(
                name,
                title,
                taint,
                pace,
                patience,
                Stream.concat(traits.stream(), Stream.of(trait)).collect(Collectors.toUnmodifiableSet()));
    }

    /** Whether a PodDisruptionBudget that allows no eviction keeps it from picking the pod's node. */
    public boolean skipsNodesUnderShutBudgets() {
        return has(Trait.AVOIDS_SHUT_BUDGETS) && !patience.deletes();
    }

    /** How long it goes on asking for the pod's eviction; null if for ever. Karpenter's limit includes the pod's own grace period. */
    public @Nullable Duration limitFor(Pod pod) {
        Duration limit = patience.limit();
        return limit != null && has(Trait.AVOIDS_SHUT_BUDGETS)
                ? Durations.longer(Duration.ZERO, limit.minus(pod.spec().grace()))
                : limit;
    }

    /** Whether it deletes the pod, so that neither a PodDisruptionBudget nor a webhook is asked. */
    public boolean skipsEvictionOf(Pod pod) {
        return has(Trait.SKIPS_EVICTION) || (has(Trait.AVOIDS_SHUT_BUDGETS) && Duration.ZERO.equals(limitFor(pod)));
    }
}
