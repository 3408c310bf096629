package dev.replank.model;

/** What a turn's step means, in a few words about its node. */
public final class StepWords {
    private StepWords() {}

    public static String of(Turn turn) {
        return switch (turn.step()) {
            case ADDING ->
                turn.route() == Turn.Route.COPY
                        ? "adding its like to pool " + turn.old().pool()
                        : "adding a machine to replace it";
            case JOINING ->
                "waiting for " + (turn.replacement().isEmpty() ? "the new node" : turn.replacement()) + " to be Ready";
            case DRAINING -> "moving its pods";
            case REMOVING -> "removing its machine";
            case DELETING -> "deleting the Node";
            case UPGRADING -> "upgrading its machine";
            case RETURNING -> "waiting for it to be Ready again";
            case SETTLING -> "waiting for the workloads to settle";
            case SOAKING -> "watching the canary";
        };
    }

    /** What a turn that has ended came to. Empty if it upgraded the node where it stands. */
    public static String result(Turn turn) {
        if (turn.is(Turn.Flag.SKIPPED)) {
            return "the node was skipped";
        }
        return switch (turn.route()) {
            case COPY -> "its like in pool " + turn.old().pool() + " is " + turn.replacement();
            case VACATE -> "its pods have moved, and its machine stays";
            case RETIRE -> "it is ready to go with its pool";
            case WITHDRAW -> "its machine is gone";
            default -> turn.replacement().isEmpty() ? "" : "its replacement is " + turn.replacement();
        };
    }
}
