package dev.replank.engine.node;

import static dev.replank.api.NodeUpgrade.Step.ADDING;
import static dev.replank.api.NodeUpgrade.Step.DELETING;
import static dev.replank.api.NodeUpgrade.Step.DRAINING;
import static dev.replank.api.NodeUpgrade.Step.JOINING;
import static dev.replank.api.NodeUpgrade.Step.REMOVING;
import static dev.replank.api.NodeUpgrade.Step.RETURNING;
import static dev.replank.api.NodeUpgrade.Step.SETTLING;
import static dev.replank.api.NodeUpgrade.Step.SOAKING;
import static dev.replank.api.NodeUpgrade.Step.UPGRADING;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.NodeUpgrade.Step;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Something that has happened to a node upgrade, and the table of where that leads. No other code changes a step or a
 * procedure. An event in a step that the table does not list for it is a defect.
 *
 * @param record the node upgrade, still at its old step, with whatever was learnt
 */
record NodeTransition(Event event, NodeUpgrade record) {
    /** Each row is an event, where it leads, and the steps in which it can happen. */
    enum Event {
        /** Nothing yet. */
        WAITING(Optional::of, Step.values()),
        STEP_DONE(NodeTransition::nextStep, ADDING, JOINING, DRAINING, REMOVING, DELETING, UPGRADING, RETURNING),
        /** Every pod on a canary is ready, so its soak can begin. */
        CANARY_READY(to(SOAKING), SETTLING),
        VERIFIED(NodeTransition::close, SETTLING, SOAKING),

        /** A pod has come to the node since its drain. */
        POD_ARRIVED(to(DRAINING), REMOVING, DELETING, UPGRADING),
        /** The drain ran out of time under {@code --on-timeout skip}. A node that was added for it is taken away. */
        SKIPPED(NodeTransition::withdrawOrClose, Step.values()),
        /** The request for a machine came to nothing, or the new node has vanished. */
        NO_NEW_NODE(to(ADDING), ADDING, JOINING, DRAINING),
        /** A node has joined that the provider did not name. */
        NEW_NODE_FOUND(to(JOINING), ADDING, JOINING),

        /** On a resume: a machine that was upgraded in place has not registered again. The drain will find it gone. */
        NEVER_RETURNED(to(DRAINING), RETURNING),
        /** On a resume: the call to upgrade the machine showed no effect in all its time. */
        UPGRADE_HAD_NO_EFFECT(to(UPGRADING), RETURNING),
        /** On a resume: a soak starts afresh. */
        SOAK_INTERRUPTED(to(SETTLING), SOAKING),

        /** In a rollback: the old node is still there, so the new one goes. */
        UNDO_SURGE(restartAs(Procedure.WITHDRAW), JOINING, DRAINING),
        /** In a rollback: the old node is gone, so the new one is replaced by one at the old version. */
        UNDO_REPLACEMENT(restartAs(Procedure.REMOVE_FIRST), JOINING),
        UNDO_IN_PLACE(restartAs(Procedure.IN_PLACE), DRAINING, UPGRADING, RETURNING),
        /** There is nothing left to upgrade, or in a rollback nothing to undo. */
        CANCELLED(NodeTransition::close, Step.values());

        @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
        private final Function<NodeUpgrade, Optional<NodeUpgrade>> leadsTo;

        @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
        private final Set<Step> from;

        Event(Function<NodeUpgrade, Optional<NodeUpgrade>> leadsTo, Step... from) {
            this.leadsTo = leadsTo;
            this.from = Set.of(from);
        }

        NodeTransition of(NodeUpgrade record) {
            return new NodeTransition(this, record);
        }
    }

    /** The node upgrade as it is to be recorded next; empty if it is over. */
    Optional<NodeUpgrade> apply() {
        if (!event.from.contains(record.step())) {
            throw new IllegalStateException(event + " cannot happen while " + record.node() + " is " + record.step());
        }
        return event.leadsTo.apply(record);
    }

    private static Optional<NodeUpgrade> nextStep(NodeUpgrade record) {
        List<Step> steps = record.procedure().steps();
        return to(steps.get(steps.indexOf(record.step()) + 1)).apply(record);
    }

    private static Optional<NodeUpgrade> withdrawOrClose(NodeUpgrade record) {
        return record.procedure() == Procedure.ADD_FIRST
                ? restartAs(Procedure.WITHDRAW).apply(record)
                : close(record);
    }

    private static Function<NodeUpgrade, Optional<NodeUpgrade>> to(Step step) {
        return record -> Optional.of(record.at(record.procedure(), step));
    }

    private static Function<NodeUpgrade, Optional<NodeUpgrade>> restartAs(Procedure procedure) {
        return record -> Optional.of(record.at(procedure, procedure.steps().get(0)));
    }

    private static Optional<NodeUpgrade> close(NodeUpgrade record) {
        return Optional.empty();
    }
}
