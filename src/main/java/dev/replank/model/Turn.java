package dev.replank.model;

import java.util.List;
import java.util.Map;

/**
 * One node's way to its new version. Each step is recorded before it is taken.
 *
 * @param number unique within its upgrade
 * @param daemons the DaemonSets that were ready on the old node
 * @param awaited the workloads whose pods were evicted first, with the ready pods that each had before
 */
public record Turn(
        int number,
        Machine old,
        Route route,
        Step step,
        Successor successor,
        List<Ref> daemons,
        Map<Ref, Integer> awaited) {

    /**
     * The machine that is asked for in the old one's place.
     *
     * @param attempt counts the machines that were made for this turn and then vanished
     * @param horizon tells the new node from others, when the platform does not name it
     * @param name its node's, once known; else empty
     * @param registered whether that node has been seen
     */
    public record Successor(int attempt, Horizon horizon, String name, boolean registered) {
        public static Successor after(Horizon horizon) {
            return new Successor(0, horizon, "", false);
        }
    }

    /** The node as it was when its turn began. */
    public record Machine(String name, String uid, String pool, String zone, Version kubelet, String bootId) {}

    /** One thing that a turn does or waits for. */
    public enum Step {
        ADDING,
        JOINING,
        DRAINING,
        REMOVING,
        DELETING,
        UPGRADING,
        RETURNING,
        SETTLING
    }

    /** The order of steps. */
    public enum Route {
        ADD_FIRST,
        REMOVE_FIRST,
        IN_PLACE;

        public List<Step> steps() {
            return switch (this) {
                case ADD_FIRST ->
                    List.of(Step.ADDING, Step.JOINING, Step.DRAINING, Step.REMOVING, Step.DELETING, Step.SETTLING);
                case REMOVE_FIRST ->
                    List.of(Step.DRAINING, Step.REMOVING, Step.DELETING, Step.ADDING, Step.JOINING, Step.SETTLING);
                case IN_PLACE -> List.of(Step.DRAINING, Step.UPGRADING, Step.RETURNING, Step.SETTLING);
            };
        }
    }

    public String node() {
        return old.name();
    }

    /** Whether the turn has come as far as this step. */
    public boolean reached(Step other) {
        List<Step> steps = route.steps();
        return steps.contains(other) && steps.indexOf(step) >= steps.indexOf(other);
    }

    public Turn next() {
        List<Step> steps = route.steps();
        return at(steps.get(steps.indexOf(step) + 1));
    }

    public Turn at(Step changed) {
        return new Turn(number, old, route, changed, successor, daemons, awaited);
    }

    /** The new node's name; empty until it is known. */
    public String replacement() {
        return successor.name();
    }

    public Horizon horizon() {
        return successor.horizon();
    }

    public Turn replacedBy(String name, boolean registered) {
        return with(new Successor(successor.attempt(), horizon(), name, registered));
    }

    public Turn withHorizon(Horizon changed) {
        return with(new Successor(successor.attempt(), changed, replacement(), successor.registered()));
    }

    /** Back at the start of its request for a machine, to make a new one. */
    public Turn askingAgain(Horizon now) {
        return with(new Successor(successor.attempt() + 1, now, "", false)).at(Step.ADDING);
    }

    public Turn awaiting(Map<Ref, Integer> changed) {
        return new Turn(number, old, route, step, successor, daemons, changed);
    }

    private Turn with(Successor changed) {
        return new Turn(number, old, route, step, changed, daemons, awaited);
    }
}
