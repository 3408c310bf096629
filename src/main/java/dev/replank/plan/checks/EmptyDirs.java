package dev.replank.plan.checks;

import dev.replank.model.Annotations;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.PodSpec;
import dev.replank.model.View;
import dev.replank.rules.Downtime;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.util.List;

/** An {@code emptyDir} goes with its pod. That is mostly a cache, but a lone Redis keeps all it has there. */
final class EmptyDirs implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        return survey.perWorkload(
                pod -> pod.spec().has(PodSpec.Trait.EMPTY_DIR) && !pod.isTask(),
                (owner, pod) -> finding(survey.view(), Replicas.of(survey.view(), owner), pod));
    }

    private static Finding finding(View view, Replicas replicas, Pod pod) {
        boolean singleton = replicas.wanted() == 1 && Downtime.serviceOf(view, pod) != null;
        if (!singleton && !pod.controlledBy(Kind.STATEFUL_SET)) {
            return Finding.warning(
                    Code.EMPTY_DIR,
                    replicas.ref(),
                    "What its pods keep in emptyDir is lost when they move.",
                    "If that is more than a cache, give it a persistent volume.");
        }
        boolean overlaps = SecondCopy.ruledOut(view, pod, replicas) == null;
        return Finding.warning(
                Code.EMPTY_DIR_STATE,
                replicas.ref(),
                (singleton ? "It is a single serving replica" : "It is stateful")
                        + ", and its data in emptyDir will be lost"
                        + (overlaps ? ". Two copies may serve for a moment." : "."),
                "If the data matters, save it or give it a persistent volume."
                        + (overlaps
                                ? " To forbid a second copy, annotate it " + Annotations.MOVE + ": evict-first."
                                : ""));
    }
}
