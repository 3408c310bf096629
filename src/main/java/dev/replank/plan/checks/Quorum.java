package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.rules.ControlPlanes;
import java.util.List;

/** A control plane node's turn must leave etcd its quorum. */
final class Quorum implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        // A node that an unfinished upgrade has taken down is back before the next one goes.
        if (survey.view().unfinishedUpgrade().isPresent()) {
            return List.of();
        }
        for (Node node : survey.nodes()) {
            String risk = ControlPlanes.quorumAtRisk(survey.view(), node);
            if (risk != null) {
                return List.of(Finding.blocker(
                        Code.ETCD_QUORUM,
                        node.ref(),
                        "Its turn would cost etcd its quorum, as " + risk + ".",
                        "Have at least three healthy control plane nodes, or leave them out with --only nodes."));
            }
        }
        return List.of();
    }
}
