package dev.replank.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Node;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of an upgrade. In the resource the groups are unwrapped into one flat {@code spec}.
 *
 * <p>The JSON, the CRD and the list of immutable fields all follow from these components. A field's default is its
 * value in {@link #DEFAULT}. The flag with a field's name sets that field.
 */
public record UpgradeSpec(
        @JsonUnwrapped Target target,
        @JsonUnwrapped Scope scope,
        @JsonUnwrapped RollingUpdate rollingUpdate,
        @JsonUnwrapped Timeouts timeouts,

        @JsonPropertyDescription("The findings to go ahead despite, each as CODE or CODE:NAMESPACE/NAME.")
        List<String> accept,

        @JsonUnwrapped SafetyOptions safety,
        // Without another name, databind would take the field "green" for this group.
        @JsonUnwrapped @JsonProperty("blueGreen") BlueGreenSpec green,
        @JsonUnwrapped Controls controls) {
    public static final UpgradeSpec DEFAULT = new UpgradeSpec(
            Target.NONE,
            Scope.ALL,
            new RollingUpdate(Strategy.SURGE, null, null),
            Timeouts.DEFAULT,
            List.of(),
            SafetyOptions.DEFAULT,
            BlueGreenSpec.DEFAULT,
            Controls.NONE);

    public UpgradeSpec {
        if (target.isLateRollback()) {
            controls = new Controls(controls.paused(), true, controls.rollbackImage(), false);
        }
    }

    /** The defaults of a platform whose usual strategy is this one. */
    public static UpgradeSpec defaultFor(Strategy strategy) {
        return DEFAULT.withRollingUpdate(new RollingUpdate(strategy, null, null));
    }

    /** What makes a node outdated. The image is empty if none was given. */
    public record Target(
            @Immutable @JsonPropertyDescription("The version, in quotes, such as \"1.34\" or \"v1.34.3\".") @Nullable
            Version to,

            @Immutable @JsonPropertyDescription("The machine image that nodes should run.")
            String image,

            @Immutable @JsonPropertyDescription("Replace every node that exists at the start.")
            boolean replaceAll,

            @Immutable @JsonPropertyDescription("Replace the nodes that Karpenter calls drifted.")
            boolean drifted,

            @Immutable @JsonPropertyDescription("On EKS, update the add-ons around the control plane.")
            boolean addons,

            @Immutable
            @JsonPropertyDescription(
                    "Replace the nodes that are older than this at the start, such as 30d. With 0s, age does not count.")
            Duration olderThan,

            @Immutable @JsonPropertyDescription("Take the nodes whose machines ask for a reboot.")
            boolean ifRebootRequired,

            @Immutable
            @JsonPropertyDescription(
                    "The finished Upgrade to take back. The other immutable fields must be as they are there.")
            @Nullable
            String rollbackOf) {
        /** With no target, the provider reports which machines differ from their templates. */
        public static final Target NONE = new Target(null, "", false);

        public Target(@Nullable Version to, String image, boolean replaceAll) {
            this(to, image, replaceAll, false, false, Duration.ZERO, false, null);
        }

        public Target(
                @Nullable Version to,
                String image,
                boolean replaceAll,
                boolean drifted,
                boolean addons,
                Duration olderThan,
                boolean ifRebootRequired) {
            this(to, image, replaceAll, drifted, addons, olderThan, ifRebootRequired, null);
        }

        /** Whether this is the target of a finished upgrade, which is to be taken back. */
        public boolean isLateRollback() {
            return rollbackOf != null;
        }

        /** Whether it takes {@link DueNodes}. */
        public boolean patches() {
            return !olderThan.isZero() || ifRebootRequired;
        }

        /** Whether it takes nodes whose version and image are as wanted. */
        public boolean takesCurrentNodes() {
            return replaceAll || patches();
        }
    }

    /** Which nodes may be upgraded. */
    public record Scope(
            @Immutable(anyOrder = true)
            @JsonProperty("pool")
            @JsonPropertyDescription("The pools to upgrade. All by default.")
            List<String> pools,

            @Immutable @JsonPropertyDescription("Only the nodes that match, in the syntax of kubectl -l.")
            Selector selector,

            @Immutable @JsonPropertyDescription("The label that names pools. Detected by default.")
            String poolLabel,

            @Immutable @JsonPropertyDescription("Whether to upgrade the control plane, the nodes or both.")
            Part only,

            @Immutable(rank = 1)
            @JsonProperty("instanceGroupRoles")
            @JsonPropertyDescription("Only the instance groups of kops that have these roles.")
            Set<InstanceGroupRole> roles,

            @Immutable(rank = 1)
            @JsonPropertyDescription("Also the nodes of karpenter or fargate, which are otherwise left alone.")
            Set<Provisioner> include) {

        public static final Scope ALL = new Scope(List.of(), Selector.EVERYTHING, "", Part.BOTH, Set.of());

        public Scope(List<String> pools, Selector selector, String poolLabel, Part only, Set<InstanceGroupRole> roles) {
            this(pools, selector, poolLabel, only, roles, Set.of());
        }

        public Scope withOnly(Part part) {
            return new Scope(pools, selector, poolLabel, part, roles, include);
        }

        public Scope withPools(List<String> names) {
            return new Scope(names, selector, poolLabel, only, roles, include);
        }

        public boolean covers(InstanceGroupRole role) {
            return roles.isEmpty() || roles.contains(role);
        }
    }

    /** The part of the cluster to upgrade. Control plane nodes count as the control plane. */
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
    public record RollingUpdate(
            @Immutable @JsonPropertyDescription("How nodes get their new version.")
            Strategy strategy,

            @JsonProperty(defaultValue = "1 for surge, else 0")
            @JsonPropertyDescription("Extra machines in a pool, as a count or a percentage.")
            IntOrPercent maxSurge,

            @JsonProperty(defaultValue = "0, or 1 with no surge")
            @JsonPropertyDescription("Nodes that a pool may lack, as a count or a percentage.")
            IntOrPercent maxUnavailable) {
        /** Fills in what was not given, and refuses what cannot work. */
        public RollingUpdate(
                Strategy strategy, @Nullable IntOrPercent maxSurge, @Nullable IntOrPercent maxUnavailable) {
            IntOrPercent surge = maxSurge != null ? maxSurge : IntOrPercent.of(strategy == Strategy.SURGE ? 1 : 0);
            IntOrPercent unavailable =
                    maxUnavailable != null ? maxUnavailable : IntOrPercent.of(surge.value() == 0 ? 1 : 0);
            if (strategy == Strategy.IN_PLACE && surge.value() > 0) {
                throw new BadInput("--strategy in-place adds no machine, so --max-surge cannot be " + surge
                        + ". Use --max-unavailable to go faster.");
            }
            if (surge.value() == 0 && unavailable.value() == 0) {
                throw new BadInput("--max-surge and --max-unavailable are both 0, so no node could start. Raise one.");
            }
            this.strategy = strategy;
            this.maxSurge = surge;
            this.maxUnavailable = unavailable;
        }
    }

    /** How long each kind of wait may last. */
    public record Timeouts(
            @JsonProperty("nodeTimeout") @JsonPropertyDescription("How long to wait for a machine.")
            Duration node,

            @JsonProperty("readyTimeout") @JsonPropertyDescription("How long to wait for a replacement pod.")
            Duration ready,

            @JsonProperty(value = "drainTimeout", defaultValue = "the longer of 15m and readyTimeout")
            @JsonPropertyDescription("How long a drain may make no progress.")
            Duration drain,

            @JsonProperty("controlPlaneTimeout")
            @JsonPropertyDescription("How long the control plane's upgrade may take.")
            Duration controlPlane) {
        public static final Timeouts DEFAULT =
                new Timeouts(Duration.ofMinutes(15), Duration.ofMinutes(10), null, Duration.ofHours(1));

        public Timeouts(Duration node, Duration ready, @Nullable Duration drain, Duration controlPlane) {
            this.node = node;
            this.ready = ready;
            this.drain = drain != null ? drain : Durations.longer(Duration.ofMinutes(15), ready);
            this.controlPlane = controlPlane;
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

    /** What an upgrade waits for, and what stops it. */
    public record SafetyOptions(
            @JsonPropertyDescription("What to do with a drain that will not end.")
            OnTimeout onTimeout,

            @JsonPropertyDescription("How long running Jobs may take.")
            Duration jobWait,

            @JsonPropertyDescription("How long load balancers get to drop a node.")
            Duration lbWait,

            @JsonPropertyDescription("How long each pool's first node must stay healthy; 0s for no canary.")
            Duration canary,

            @JsonProperty("probe") @JsonPropertyDescription("URLs that must keep answering.")
            List<String> probes,

            @JsonPropertyDescription("How many probe requests may fail in all. Any number by default.") @Nullable
            Integer maxFailed,

            @JsonPropertyDescription("When node upgrades may start, as in Sat,Sun 02:00-06:00 Asia/Tokyo.") @Nullable
            MaintenanceWindow window,

            @JsonPropertyDescription(
                    "How long a replaced pod with no preStop hook is out of its Services before its eviction.")
            Duration withdraw,

            @JsonUnwrapped MetricGates gates) {
        public static final SafetyOptions DEFAULT = new SafetyOptions(
                OnTimeout.HALT,
                Duration.ofHours(1),
                Duration.ofSeconds(30),
                Duration.ZERO,
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE);

        public SafetyOptions probing(List<String> urls, @Nullable Integer most) {
            return new SafetyOptions(onTimeout, jobWait, lbWait, canary, urls, most, window, withdraw, gates);
        }

        public SafetyOptions forTraffic(Duration balancers, Duration services) {
            return new SafetyOptions(onTimeout, jobWait, balancers, canary, probes, maxFailed, window, services, gates);
        }

        public SafetyOptions within(@Nullable MaintenanceWindow changed) {
            return new SafetyOptions(onTimeout, jobWait, lbWait, canary, probes, maxFailed, changed, withdraw, gates);
        }

        public SafetyOptions gatedBy(MetricGates changed) {
            return new SafetyOptions(onTimeout, jobWait, lbWait, canary, probes, maxFailed, window, withdraw, changed);
        }
    }

    /** What the commands that pause, resume, roll back and complete an upgrade set. */
    public record Controls(
            @JsonPropertyDescription("Let the node upgrades under way end, and start no more.")
            boolean paused,

            @JsonPropertyDescription("Take the upgraded nodes back. It cannot be unset once the rollback has begun.")
            boolean rollback,

            @JsonPropertyDescription("The image to go back to instead of the recorded one.")
            String rollbackImage,

            @JsonPropertyDescription("Remove blue once the pods are on green.")
            boolean complete) {
        public static final Controls NONE = new Controls(false, false, "", false);
    }

    public UpgradeSpec withNodes(Target newTarget, Scope newScope) {
        return new UpgradeSpec(newTarget, newScope, rollingUpdate, timeouts, accept, safety, green, controls);
    }

    public UpgradeSpec withRollbackOf(@Nullable String name) {
        return withNodes(
                new Target(
                        target.to,
                        target.image,
                        target.replaceAll,
                        target.drifted,
                        target.addons,
                        target.olderThan,
                        target.ifRebootRequired,
                        name),
                scope);
    }

    public UpgradeSpec withTimeouts(Timeouts changed) {
        return new UpgradeSpec(target, scope, rollingUpdate, changed, accept, safety, green, controls);
    }

    public UpgradeSpec withRollingUpdate(RollingUpdate changed) {
        return new UpgradeSpec(target, scope, changed, timeouts, accept, safety, green, controls);
    }

    public UpgradeSpec withAccept(List<String> changed) {
        return new UpgradeSpec(target, scope, rollingUpdate, timeouts, changed, safety, green, controls);
    }

    public UpgradeSpec withSafety(SafetyOptions changed) {
        return new UpgradeSpec(target, scope, rollingUpdate, timeouts, accept, changed, green, controls);
    }

    public UpgradeSpec withControls(Controls changed) {
        return new UpgradeSpec(target, scope, rollingUpdate, timeouts, accept, safety, green, changed);
    }

    /** Whether the two specs agree in every {@link Immutable} field. The other fields may change on a resume. */
    public boolean sameJobAs(UpgradeSpec other) {
        return ResourceField.IMMUTABLE.stream().allMatch(field -> field.isEqualIn(this, other));
    }

    public boolean isBlueGreen() {
        return rollingUpdate.strategy == Strategy.BLUE_GREEN;
    }

    /** Whether nodes are upgraded a few at a time, and not as whole pools. */
    public boolean isRolling() {
        return rollingUpdate.strategy == Strategy.SURGE || rollingUpdate.strategy == Strategy.IN_PLACE;
    }

    /** The spec as it holds for the included pools. They always go by a surge, which is one node unless the spec names more. */
    public UpgradeSpec forIncluded() {
        RollingUpdate pace = rollingUpdate.strategy == Strategy.SURGE
                ? rollingUpdate
                : new RollingUpdate(
                        Strategy.SURGE, rollingUpdate.maxSurge.value() == 0 ? null : rollingUpdate.maxSurge, null);
        return new UpgradeSpec(target, scope, pace, timeouts, accept, safety, BlueGreenSpec.DEFAULT, controls);
    }
}
