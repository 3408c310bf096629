package dev.replank.plan.checks;

import dev.replank.model.Annotations;
import dev.replank.model.Autoscaler;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.util.ArrayList;
import java.util.List;

/** A released pod uses as much memory as before, so an autoscaler sees the total grow. */
final class MemoryAutoscalers implements Check {
    @Override
    public List<Finding> on(Survey survey) {
        View view = survey.view();
        List<Finding> found = new ArrayList<>();
        for (Autoscaler autoscaler : view.all(Kind.AUTOSCALER, Autoscaler.class)) {
            Ref target = autoscaler.target();
            List<Pod> pods = survey.moving().get(target);
            if (autoscaler.onMemory()
                    && pods != null
                    && SecondCopy.ruledOut(view, pods.get(0), Replicas.of(view, target)) == null) {
                found.add(Finding.warning(
                        Code.MEMORY_AUTOSCALER,
                        target,
                        "Its autoscaler goes by memory, and may add replicas while an old pod and its replacement both run.",
                        "Leave room for a few more pods, or annotate it " + Annotations.MOVE + ": evict-first."));
            }
        }
        return found;
    }
}
