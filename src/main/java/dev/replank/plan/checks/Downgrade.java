package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Version;
import dev.replank.model.Words;
import java.util.List;

/** A target older than what nodes run is more often a slip than a wish. */
final class Downgrade implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        Version to = survey.request().target().to();
        if (to == null) {
            return List.of();
        }
        List<Node> ahead = survey.nodes().stream()
                .filter(node -> node.kubelet().isNewerThan(to))
                .toList();
        if (ahead.isEmpty()) {
            return List.of();
        }
        Node first = ahead.get(0);
        return List.of(Finding.blocker(
                Code.DOWNGRADE,
                new Ref("Version", "", to.toString()),
                "It would take " + Words.count(ahead.size(), "node") + " back to an older version: " + first.name()
                        + " runs " + first.kubelet() + ".",
                "Check --to, or leave those nodes out with --pool or -l."));
    }
}
