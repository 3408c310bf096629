package dev.replank.api;

/** A node upgrade's step and result, in a few words that follow the node's name. */
public final class StepDescriptions {
    private StepDescriptions() {}

    public static String of(NodeUpgrade upgrade) {
        return switch (upgrade.step()) {
            case ADDING ->
                upgrade.procedure() == NodeUpgrade.Procedure.COPY
                        ? "adding its replacement to pool " + upgrade.old().pool()
                        : "adding a replacement machine";
            case JOINING ->
                "waiting for " + (upgrade.replacement().isEmpty() ? "the new node" : upgrade.replacement())
                        + " to be Ready";
            case DRAINING -> "moving its pods";
            case REMOVING -> "removing its machine";
            case DELETING ->
                upgrade.procedure() == NodeUpgrade.Procedure.RENEW
                        ? "waiting for Fargate to remove the node"
                        : "deleting the Node";
            case UPGRADING -> "upgrading its machine";
            case RETURNING -> "waiting for the node to be Ready again";
            case SETTLING -> "waiting for the workloads to settle";
            case SOAKING -> "watching the canary";
        };
    }

    /** The result of a node upgrade that has ended. Empty if the node was upgraded in place. */
    public static String result(NodeUpgrade upgrade) {
        if (upgrade.is(NodeUpgrade.Flag.SKIPPED)) {
            return "the node was skipped";
        }
        return switch (upgrade.procedure()) {
            case COPY ->
                upgrade.replacement() + " was added to " + upgrade.old().pool() + " to replace " + upgrade.node();
            case VACATE -> "the pods that can move have left it, and its machine stays";
            case RETIRE -> "the node is ready to be removed with its pool";
            case WITHDRAW -> "its machine is gone";
            case RENEW -> upgrade.reached(NodeUpgrade.Step.DELETING) ? "the node has gone with its pod" : "";
            default -> upgrade.replacement().isEmpty() ? "" : "its replacement is " + upgrade.replacement();
        };
    }
}
