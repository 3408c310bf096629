package dev.replank.model;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the user asked of an upgrade. */
public record Request(
        Target target,
        Scope scope,
        Pace pace,
        Timeouts timeouts,
        List<String> accept,
        Caution caution,
        Green green,
        Steering steering) {
    /** With the usual caution, and not steered. */
    public Request(Target target, Scope scope, Pace pace, Timeouts timeouts, List<String> accept) {
        this(target, scope, pace, timeouts, accept, Caution.DEFAULT, Green.DEFAULT, Steering.NONE);
    }
    /** What makes a node outdated. The image is empty if none was given. */
    public record Target(@Nullable Version to, String image, boolean replaceAll) {
        /** Leaves it to the platform, which knows the machines that differ from their templates. */
        public static final Target NONE = new Target(null, "", false);
    }

    /** Which nodes. No pools or roles means all; an empty pool label means that it is detected. */
    public record Scope(List<String> pools, Selector selector, String poolLabel, Part only, Set<Role> roles) {

        public static final Scope ALL = new Scope(List.of(), Selector.EVERYTHING, "");

        public Scope(List<String> pools, Selector selector, String poolLabel) {
            this(pools, selector, poolLabel, Part.BOTH);
        }

        public Scope(List<String> pools, Selector selector, String poolLabel, Part only) {
            this(pools, selector, poolLabel, only, Set.of());
        }

        public boolean covers(Role role) {
            return roles.isEmpty() || roles.contains(role);
        }

        /** A manifest may list its pools in any order. */
        boolean meansTheSameAs(Scope other) {
            return Set.copyOf(pools).equals(Set.copyOf(other.pools))
                    && equals(new Scope(pools, other.selector, other.poolLabel, other.only, other.roles));
        }
    }

    /** Which half of the job. A control plane's own nodes belong to its half. */
    public enum Part {
        BOTH,
        CONTROL_PLANE,
        NODES;

        public static Part parse(String text) {
            return Words.parse(Part.class, text, "part of an upgrade");
        }

        public boolean covers(Node node) {
            return this == BOTH || node.isControlPlane() == (this == CONTROL_PLANE);
        }
    }

    /** How, and how many of a pool's nodes at a time. */
    public record Pace(Strategy strategy, Share maxSurge, Share maxUnavailable) {
        /** Fills in what was not given, and refuses what cannot work. */
        public static Pace of(Strategy strategy, @Nullable Share maxSurge, @Nullable Share maxUnavailable) {
            Share surge = maxSurge != null ? maxSurge : Share.of(strategy == Strategy.SURGE ? 1 : 0);
            Share unavailable = maxUnavailable != null ? maxUnavailable : Share.of(surge.value() == 0 ? 1 : 0);
            if (strategy == Strategy.IN_PLACE && surge.value() > 0) {
                throw new BadInput("--strategy in-place adds no machine, so --max-surge cannot be " + surge
                        + ". Use --max-unavailable to go faster.");
            }
            if (surge.value() == 0 && unavailable.value() == 0) {
                throw new BadInput("--max-surge and --max-unavailable are both 0, so no node could start. Raise one.");
            }
            return new Pace(strategy, surge, unavailable);
        }
    }

    /** How long to wait for a machine, a replacement pod, a drain that makes no progress, and the control plane. */
    public record Timeouts(Duration node, Duration ready, Duration drain, Duration controlPlane) {
        public static final Timeouts DEFAULT =
                new Timeouts(Duration.ofMinutes(15), Duration.ofMinutes(10), Duration.ofMinutes(15));

        public Timeouts(Duration node, Duration ready, Duration drain) {
            this(node, ready, drain, Duration.ofHours(1));
        }
    }

    /** What to do with a drain that will not end. */
    public enum OnTimeout {
        HALT,
        SKIP,
        FORCE;

        public static OnTimeout parse(String text) {
            return Words.parse(OnTimeout.class, text, "choice on a timeout");
        }
    }

    /**
     * The time that is given to running Jobs, to load balancers, and to each pool's first node.
     *
     * @param canary zero for none
     * @param probes the URLs that must keep answering
     * @param maxFailed how many of their requests may fail in all; null for any number
     * @param window outside which no turn starts; null for none
     */
    public record Caution(
            OnTimeout onTimeout,
            Duration jobWait,
            Duration lbWait,
            Duration canary,
            List<String> probes,
            @Nullable Integer maxFailed,
            @Nullable Window window) {
        public static final Caution DEFAULT =
                new Caution(OnTimeout.HALT, Duration.ofHours(1), Duration.ofSeconds(30), Duration.ZERO);

        public Caution(OnTimeout onTimeout, Duration jobWait, Duration lbWait, Duration canary) {
            this(onTimeout, jobWait, lbWait, canary, List.of(), null, null);
        }

        public Caution probing(List<String> urls, @Nullable Integer most) {
            return new Caution(onTimeout, jobWait, lbWait, canary, urls, most, window);
        }

        public Caution within(@Nullable Window changed) {
            return new Caution(onTimeout, jobWait, lbWait, canary, probes, maxFailed, changed);
        }
    }

    /**
     * What the commands that pause, resume, roll back and complete an upgrade set.
     *
     * @param rollbackImage stands in for the pools' recorded images; else empty
     */
    public record Steering(boolean paused, boolean rollback, String rollbackImage, boolean complete) {
        public static final Steering NONE = new Steering(false, false, "");

        public Steering(boolean paused, boolean rollback, String rollbackImage) {
            this(paused, rollback, rollbackImage, false);
        }
    }

    public Request withTimeouts(Timeouts changed) {
        return new Request(target, scope, pace, changed, accept, caution, green, steering);
    }

    public Request at(Pace changed) {
        return new Request(target, scope, changed, timeouts, accept, caution, green, steering);
    }

    public Request withCaution(Caution changed) {
        return new Request(target, scope, pace, timeouts, accept, changed, green, steering);
    }

    public Request steered(Steering changed) {
        return new Request(target, scope, pace, timeouts, accept, caution, green, changed);
    }

    /** Whether the two ask for the same nodes to end the same way. Pace and patience may change on a resume. */
    public boolean sameJobAs(Request other) {
        return target.equals(other.target)
                && scope.meansTheSameAs(other.scope)
                && pace.strategy == other.pace.strategy
                && green.pool().equals(other.green.pool())
                && green.labels().equals(other.green.labels())
                && green.addresses().equals(other.green.addresses());
    }

    public boolean isBlueGreen() {
        return pace.strategy == Strategy.BLUE_GREEN;
    }

    /** Whether nodes take their turns one by one, and not as whole pools. */
    public boolean goesByTurns() {
        return pace.strategy == Strategy.SURGE || pace.strategy == Strategy.IN_PLACE;
    }

    /** Refuses what only makes sense for another strategy. */
    public Request checked() {
        StrategyFlags.check(this);
        return this;
    }
}
