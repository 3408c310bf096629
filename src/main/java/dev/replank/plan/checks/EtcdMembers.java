package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.rules.Pools;
import java.util.List;

/** To replace a control plane machine is to change etcd's membership, which replank leaves to the platform. */
final class EtcdMembers implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        if (survey.inPlace()) {
            return List.of();
        }
        return survey.nodes().stream()
                .filter(Node::isControlPlane)
                .map(new Pools(survey.request().scope().poolLabel())::groupOf)
                .distinct()
                .map(pool -> Finding.blocker(
                        Code.ETCD_MEMBERSHIP,
                        Ref.pool(pool),
                        "Its control plane machines would be replaced, and replank does nothing about etcd's"
                                + " membership. Unless your platform adds and removes members, etcd loses its quorum"
                                + " or its data.",
                        "Use --strategy in-place for this pool, or leave it out with --pool."))
                .toList();
    }
}
