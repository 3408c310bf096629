package dev.replank.plan.checks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Owner;
import dev.replank.model.Pod;
import dev.replank.model.PodSpec;
import java.util.ArrayList;
import java.util.List;

/** Pods whose moves the rehearsal can only guess at. */
final class Unmodelled implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        List<Finding> found = new ArrayList<>();
        found.addAll(survey.perWorkload(
                pod -> !pod.spec().scheduler().equals(PodSpec.DEFAULT_SCHEDULER),
                (owner, pod) -> Finding.warning(
                        Code.OTHER_SCHEDULER,
                        owner,
                        "Its scheduler, " + pod.spec().scheduler()
                                + ", is not modelled. It was rehearsed by the default scheduler's rules.",
                        "Check that its scheduler can place it on another node.")));
        found.addAll(survey.perWorkload(
                Unmodelled::hasCustomController,
                (owner, pod) -> Finding.warning(
                        Code.CUSTOM_CONTROLLER,
                        owner,
                        "Its controller is not modelled. It was assumed to make each evicted pod again, as a StatefulSet does.",
                        "Check what that controller does when a pod is evicted.")));
        found.addAll(survey.perWorkload(
                pod -> pod.spec().has(PodSpec.Trait.RESOURCE_CLAIMS),
                (owner, pod) -> Finding.warning(
                        Code.RESOURCE_CLAIMS,
                        owner,
                        "Its resource claims are not modelled, so whether another node has its devices was not checked.",
                        "Check that the devices are free on another node.")));
        return found;
    }

    private static boolean hasCustomController(Pod pod) {
        Owner controller = pod.meta().controller();
        return controller != null && !controller.isBuiltIn() && !pod.isTask();
    }
}
