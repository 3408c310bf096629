package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Version;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Nodes that the request means, but that something else makes and removes. */
final class LeftAlone implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        Request.Scope scope = survey.request().scope();
        Request.Target target = survey.request().target();
        Version to = target.to();
        Map<String, Finding> byPool = new TreeMap<>();
        for (Node node : survey.view().nodes()) {
            String manager = Pools.managerOf(node);
            boolean current = to != null
                    && to.isSatisfiedBy(node.kubelet())
                    && target.image().isEmpty()
                    && !target.replaceAll();
            if (manager != null && !current && Pools.inScope(node, scope)) {
                byPool.computeIfAbsent(
                        new Pools(scope.poolLabel()).groupOf(node),
                        pool -> Finding.warning(
                                Code.LEFT_ALONE,
                                Ref.pool(pool),
                                "Its nodes that " + manager + " runs stay as they are.",
                                Ruling.on(node) == Ruling.FOREIGN
                                        ? "Upgrade them in a run of their own, with --platform or --hooks."
                                        : "Have " + manager + " replace them."));
            }
        }
        return List.copyOf(byPool.values());
    }
}
