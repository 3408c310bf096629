package dev.replank.plan.checks;

import dev.replank.model.Finding;
import dev.replank.rules.Health;
import java.util.List;

/** What is unhealthy already is a warning, unless it is the control plane and the upgrade has yet to begin. */
final class Ailments implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        if (survey.nodes().isEmpty() && !survey.liftsControlPlane()) {
            return List.of();
        }
        return Health.faults(survey.view()).stream()
                .map(fault -> Health.findingOf(fault, survey.view()))
                .toList();
    }
}
