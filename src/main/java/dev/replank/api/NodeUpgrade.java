package dev.replank.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One node's upgrade, which the status lists under {@code turns}. Each step is recorded before it is taken.
 *
 * @param number unique within its upgrade
 * @param daemons the DaemonSets that were ready on the old node
 * @param awaited the workloads whose pods were evicted first, with the ready pods that each had before
 * @param restarts of the containers on a canary, when its soak began
 */
public record NodeUpgrade(
        @JsonProperty(required = true) int number,
        @JsonProperty("node") Machine old,
        @JsonProperty("route") Procedure procedure,
        Step step,
        Successor successor,
        List<Ref> daemons,
        Map<Ref, Integer> awaited,
        Set<Flag> flags,
        int restarts) {

    /** The node as it was when its upgrade began. The UID is empty for a machine that never registered. */
    public record Machine(
            @JsonProperty(required = true) String name,
            @JsonProperty(required = true) String uid,
            String pool,
            String zone,
            Version kubelet,
            String bootId) {
        public static Machine of(Node node, String pool) {
            return new Machine(node.name(), node.uid(), pool, node.zone(), node.kubelet(), node.bootId());
        }
    }

    /**
     * The machine that is asked for in the old one's place.
     *
     * @param attempt counts the fresh starts of this node upgrade, each of which makes requests of its own
     * @param watermark tells the new node from others, when the platform does not name it
     * @param name its node's, once known; else empty
     * @param registered whether that node has been seen
     * @param inferred whether the node was picked from those that joined, and not named by the platform
     */
    public record Successor(
            int attempt,
            @JsonProperty("horizon") CreationWatermark watermark,
            String name,
            boolean registered,
            boolean inferred) {}

    /** What sets a node upgrade apart. */
    public enum Flag {
        /** The node goes back to the pool's recorded version and image. */
        BACK,
        /** The node is its pool's first, and its upgrade ends with a soak. */
        CANARY,
        /** The drain ran out of time, and the node is to be left as it is. */
        SKIPPED,
        /** An optional hook has said no. It is recorded so that any process can tell what the node waits for. */
        HELD,
        /** The machine had restarted before the call to upgrade it was last made, so its new bootID proves nothing. */
        RESTARTED,
        /** The node went back to its drain from a call to upgrade its machine, which may have been made. */
        ASKED,
        /** The last halt was over one of the waits of its present step. */
        OVERDUE
    }

    /** One thing that a node upgrade does or waits for. */
    public enum Step {
        ADDING,
        JOINING,
        DRAINING,
        REMOVING,
        DELETING,
        UPGRADING,
        RETURNING,
        SETTLING,
        SOAKING
    }

    /** What is done with the node, as an order of steps. The status calls it {@code route}. */
    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    public enum Procedure {
        ADD_FIRST(Step.ADDING, Step.JOINING, Step.DRAINING, Step.REMOVING, Step.DELETING, Step.SETTLING, Step.SOAKING),
        REMOVE_FIRST(
                Step.DRAINING, Step.REMOVING, Step.DELETING, Step.ADDING, Step.JOINING, Step.SETTLING, Step.SOAKING),
        IN_PLACE(Step.DRAINING, Step.UPGRADING, Step.RETURNING, Step.SETTLING, Step.SOAKING),
        /** Removes a machine that gets no replacement. */
        WITHDRAW(Step.DRAINING, Step.REMOVING, Step.DELETING, Step.SETTLING),
        /** Adds the node's replacement to the green pool, which is recorded as the old machine's pool. */
        COPY(Step.ADDING, Step.JOINING, Step.SETTLING),
        /** Moves the pods that can go between blue and green, and leaves the machine. */
        VACATE(Step.DRAINING, Step.SETTLING),
        /** Readies a machine to be removed with its whole pool. */
        RETIRE(Step.DRAINING, Step.SETTLING),
        /** Moves the one pod of a Fargate node. Fargate makes the new node and removes the old, so no provider is called. */
        RENEW(Step.DRAINING, Step.DELETING, Step.SETTLING);

        private final List<Step> steps;

        Procedure(Step... steps) {
            this.steps = List.of(steps);
        }

        public List<Step> steps() {
            return steps;
        }

        /** Whether the machine is removed with no replacement. */
        public boolean onlyRemoves() {
            return this == WITHDRAW || this == RETIRE;
        }

        /** Whether the procedure holds a machine beyond the pool's size. */
        public boolean surges() {
            return this == ADD_FIRST || this == WITHDRAW || this == COPY || this == RENEW;
        }
    }

    public static NodeUpgrade begin(
            int number, Machine old, Procedure procedure, CreationWatermark watermark, List<Ref> daemons) {
        Successor none = new Successor(0, watermark, "", false, false);
        return new NodeUpgrade(number, old, procedure, procedure.steps().get(0), none, daemons, Map.of(), Set.of(), 0);
    }

    public String node() {
        return old.name();
    }

    /** The new node's name; empty until it is known. */
    public String replacement() {
        return successor.name();
    }

    public CreationWatermark watermark() {
        return successor.watermark();
    }

    public boolean is(Flag flag) {
        return flags.contains(flag);
    }

    /** Whether the node upgrade has come as far as this step. */
    public boolean reached(Step other) {
        List<Step> steps = procedure.steps();
        return steps.contains(other) && steps.indexOf(step) >= steps.indexOf(other);
    }

    /** Of replank's own node upgrades, only the engine's table of transitions calls this. */
    public NodeUpgrade at(Procedure by, Step changed) {
        return new NodeUpgrade(number, old, by, changed, successor, daemons, awaited, flags, restarts);
    }

    public NodeUpgrade withRestarts(int changed) {
        return new NodeUpgrade(number, old, procedure, step, successor, daemons, awaited, flags, changed);
    }

    public NodeUpgrade flagged(Flag flag, boolean on) {

        Set<Flag> changed = Stream.of(Flag.values())
                .filter(each -> each == flag ? on : is(each))
                .collect(Collectors.toUnmodifiableSet());
        return new NodeUpgrade(number, old, procedure, step, successor, daemons, awaited, changed, restarts);
    }

    public NodeUpgrade replacedBy(String name, boolean registered) {
        return with(new Successor(successor.attempt(), watermark(), name, registered, successor.inferred()));
    }

    /** Takes a node that has joined for the one that was asked for. */
    public NodeUpgrade claiming(Node node) {
        return with(new Successor(successor.attempt(), watermark(), node.name(), true, true));
    }

    /** The same node upgrade on a machine that has restarted since it was recorded. Any earlier request has had its effect. */
    public NodeUpgrade on(Machine restarted) {
        NodeUpgrade moved =
                new NodeUpgrade(number, restarted, procedure, step, successor, daemons, awaited, flags, restarts);
        return restarted.equals(old) ? this : moved.withNewRequest(watermark());
    }

    public NodeUpgrade withWatermark(CreationWatermark changed) {
        return with(new Successor(
                successor.attempt(), changed, replacement(), successor.registered(), successor.inferred()));
    }

    /** Forgets the new node. The next request for a machine has another id. */
    public NodeUpgrade withNewRequest(CreationWatermark now) {
        return with(new Successor(successor.attempt() + 1, now, "", false, false));
    }

    /** The same slot, with no flag and no new node, on another machine. */
    public NodeUpgrade restartedOn(Machine machine, CreationWatermark now) {
        return new NodeUpgrade(number, machine, procedure, step, successor, daemons, awaited, Set.of(), 0)
                .withNewRequest(now);
    }

    public NodeUpgrade awaiting(Map<Ref, Integer> changed) {
        return new NodeUpgrade(number, old, procedure, step, successor, daemons, changed, flags, restarts);
    }

    private NodeUpgrade with(Successor changed) {
        return new NodeUpgrade(number, old, procedure, step, changed, daemons, awaited, flags, restarts);
    }
}
