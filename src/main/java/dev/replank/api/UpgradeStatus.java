package dev.replank.api;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far an upgrade has come. It grows with the pools, the open node upgrades and a bounded number of workloads, not with the
 * cluster.
 *
 * @param reason why the last run stopped short; else null
 * @param message the same in words; else empty
 * @param start null until the engine has looked at the cluster
 * @param stage which part of the cluster it has come to
 * @param turns the node upgrades that are open
 * @param turnsStarted numbers the node upgrades, and through them the calls to the provider
 * @param rollingBack once set, it stays
 * @param forced the first pods that {@code --on-timeout force} deleted
 */
public record UpgradeStatus(
        @JsonPropertyDescription("Pending, Running, Halted, Paused, Waiting, Finishing, Complete or RolledBack.")
        Phase phase,

        @JsonIgnore @Nullable HaltReason reason,

        @JsonPropertyDescription("Why the upgrade halted or cannot begin.")
        String message,

        @JsonPropertyDescription("What was found before the first change.") @Nullable
        Start start,

        @JsonPropertyDescription("The part of the cluster that is being worked on.")
        Stage stage,

        @JsonPropertyDescription("The node upgrades that are under way.")
        List<NodeUpgrade> turns,

        @JsonPropertyDescription("How many node upgrades have begun.")
        int turnsStarted,

        @JsonPropertyDescription("Whether a rollback has begun.")
        boolean rollingBack,

        @JsonPropertyDescription("The first pods that were deleted by force.")
        List<Ref> forced) {
    public static final UpgradeStatus NONE =
            new UpgradeStatus(Phase.PENDING, null, "", null, Stage.NONE, List.of(), 0, false, List.of());

    /** Where an upgrade stands. */
    public enum Phase {
        PENDING,
        RUNNING,
        HALTED,
        PAUSED,
        /** The pods are on green, and blue waits for the user. */
        WAITING,
        /** Every node is done, and the last marks are being removed. */
        FINISHING,
        COMPLETE,
        ROLLED_BACK;

        public boolean isFinal() {
            return this == COMPLETE || this == ROLLED_BACK;
        }
    }

    /**
     * What was found and settled before the first change.
     *
     * @param version the version that new nodes get, with its patch once the control plane has one; null to keep each
     *     node's own
     * @param watermark the nodes that {@code --replace-all} means, or that can be due; else {@link CreationWatermark#NONE}
     * @param pools those with outdated nodes, in the order in which they are upgraded
     * @param missing the replicas that workloads already lacked, which no move waits for
     * @param faults what was unhealthy already and still is, with the size of each fault
     * @param moved the workloads that were moved last, oldest first
     */
    public record Start(
            @Nullable Version version,
            @JsonProperty("horizon") CreationWatermark watermark,
            List<Pool> pools,
            Map<Ref, Integer> missing,
            Map<Ref, Integer> faults,

            @JsonPropertyDescription("The workloads that were moved last, each as it was just before.")
            List<MovedWorkload> moved,

            @JsonPropertyDescription("What olderThan and ifRebootRequired go by.") @Nullable
            DueNodes due) {

        public Start(
                @Nullable Version version,
                CreationWatermark watermark,
                List<Pool> pools,
                Map<Ref, Integer> missing,
                Map<Ref, Integer> faults,
                List<MovedWorkload> moved) {
            this(version, watermark, pools, missing, faults, moved, null);
        }

        public DueNodes dueOrNone() {
            return Objects.requireNonNullElse(due, DueNodes.NONE);
        }

        public @Nullable Pool pool(String name) {
            return pools.stream()
                    .filter(pool -> pool.name().equals(name))
                    .findFirst()
                    .orElse(null);
        }

        /** The pools that the spec's strategy is for. */
        public List<Pool> ownPools() {
            return pools.stream().filter(pool -> !pool.included()).toList();
        }

        public Start with(Pool pool) {
            List<Pool> all = Stream.concat(pools.stream(), Stream.of(pool)).toList();
            return new Start(version, watermark, all, missing, faults, moved, due);
        }

        public Start withMissing(Map<Ref, Integer> changed) {
            return new Start(version, watermark, pools, changed, faults, moved, due);
        }

        public Start withFaults(Map<Ref, Integer> changed) {
            return new Start(version, watermark, pools, missing, changed, moved, due);
        }

        public Start withMoved(List<MovedWorkload> changed) {
            return new Start(version, watermark, pools, missing, faults, changed, due);
        }

        public Start withVersion(Version changed) {
            return new Start(changed, watermark, pools, missing, faults, moved, due);
        }
    }

    /**
     * The part of the cluster that is being worked on.
     *
     * @param controlPlane null if neither the control plane nor its add-ons need anything
     * @param pool the pool whose nodes may start, as the cluster was found healthy before it; else empty
     * @param blueGreen null unless the strategy is blue-green
     */
    public record Stage(
            @Nullable ControlPlaneStatus controlPlane,
            String pool,
            @Nullable BlueGreenStatus blueGreen) {
        public static final Stage NONE = new Stage(null, "", null);

        public Stage with(ControlPlaneStatus changed) {
            return new Stage(changed, pool, blueGreen);
        }

        public Stage with(BlueGreenStatus changed) {
            return new Stage(controlPlane, pool, changed);
        }

        public Stage clearedFor(String name) {
            return new Stage(controlPlane, name, blueGreen);
        }
    }

    /**
     * A pool as it was: its size, and the commonest version and image (or empty) of its outdated nodes.
     *
     * @param included whether it is one of Karpenter's or Fargate's, which go node by node under any strategy
     * @param current the nodes that needed nothing; null if there were too many to list, or an earlier release began the upgrade
     */
    public record Pool(
            String name,
            @JsonProperty(required = true) int size,
            Version version,
            String image,
            boolean controlPlane,
            boolean included,

            @JsonPropertyDescription("The nodes that were up to date already, which a rollback leaves.") @Nullable
            List<String> current) {

        /** Keeps the status small. */
        private static final int MOST_CURRENT = 100;

        public Pool(String name, int size, Version version, String image, boolean controlPlane, boolean included) {
            this(name, size, version, image, controlPlane, included, null);
        }

        public Pool withCurrent(List<String> names) {
            return new Pool(
                    name, size, version, image, controlPlane, included, names.size() > MOST_CURRENT ? null : names);
        }

        public static Pool of(String name, int size, Collection<Node> outdated, boolean included) {
            boolean controlPlane = outdated.stream().anyMatch(Node::isControlPlane);
            return new Pool(
                    name,
                    size,
                    commonest(outdated, Node::kubelet),
                    commonest(outdated, Node::image),
                    controlPlane,
                    included);
        }

        private static <T> T commonest(Collection<Node> nodes, Function<Node, T> property) {
            Map<T, Integer> counts = new LinkedHashMap<>();
            nodes.forEach(node -> counts.merge(property.apply(node), 1, Integer::sum));
            return Collections.max(counts.entrySet(), Map.Entry.comparingByValue())
                    .getKey();
        }
    }

    public UpgradeStatus withPhase(Phase changed) {
        return withPhase(changed, null, "");
    }

    public UpgradeStatus withPhase(Phase changed, @Nullable HaltReason why, String words) {
        return new UpgradeStatus(changed, why, words, start, stage, turns, turnsStarted, rollingBack, forced);
    }

    public UpgradeStatus withStart(Start changed) {
        return new UpgradeStatus(phase, reason, message, changed, stage, turns, turnsStarted, rollingBack, forced);
    }

    public UpgradeStatus withTurns(List<NodeUpgrade> changed) {
        return new UpgradeStatus(
                phase, reason, message, start, stage, List.copyOf(changed), turnsStarted, rollingBack, forced);
    }

    /** With these node upgrades open too. */
    public UpgradeStatus opening(List<NodeUpgrade> more) {
        var open = Stream.concat(turns.stream(), more.stream()).toList();
        int started = turnsStarted + more.size();
        return new UpgradeStatus(phase, reason, message, start, stage, open, started, rollingBack, forced);
    }

    public UpgradeStatus withRollback() {
        return new UpgradeStatus(phase, reason, message, start, stage, turns, turnsStarted, true, forced);
    }

    public UpgradeStatus withForced(List<Ref> changed) {
        return new UpgradeStatus(phase, reason, message, start, stage, turns, turnsStarted, rollingBack, changed);
    }

    public UpgradeStatus withStage(Stage changed) {
        return new UpgradeStatus(phase, reason, message, start, changed, turns, turnsStarted, rollingBack, forced);
    }

    public boolean isIrreversible() {
        BlueGreenStatus blueGreen = stage.blueGreen();
        return blueGreen != null && blueGreen.isIrreversible();
    }

    /** The control plane's upgrade, unless there is none or it is over. A rollback leaves it where it is. */
    public @Nullable ControlPlaneStatus openControlPlaneUpgrade() {
        ControlPlaneStatus controlPlane = stage.controlPlane();
        return controlPlane == null || controlPlane.step() == ControlPlaneStatus.Step.DONE || rollingBack
                ? null
                : controlPlane;
    }

    public boolean movesControlPlane() {
        ControlPlaneStatus controlPlane = stage.controlPlane();
        Version version = start == null ? null : start.version();
        return controlPlane != null && version != null && version.isNewerThan(controlPlane.from());
    }
}
