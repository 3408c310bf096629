package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.PodSpec;
import dev.replank.rules.Downtime;
import java.util.List;

/** Starting first keeps replicas ready, but cannot save a request to a process that exits on SIGTERM. */
final class PreStops implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        return survey.perWorkload(
                pod -> pod.serving()
                        && !pod.spec().has(PodSpec.Trait.PRE_STOP)
                        && Downtime.serviceOf(survey.view(), pod) != null,
                (owner, pod) -> Finding.warning(
                        Code.NO_PRE_STOP,
                        owner,
                        "It serves with no preStop delay, so requests can fail if it exits at once on SIGTERM.",
                        "Give its container lifecycle: {preStop: {sleep: {seconds: 5}}}."));
    }
}
