package dev.replank.plan.checks;

import dev.replank.model.Finding;
import java.util.List;

/** One thing to look for. It costs no more than a pass over the cluster. */
public interface Check {
    List<Check> ALL = List.of(
            new Downgrade(),
            new LoneNodes(),
            new EtcdMembers(),
            new Quorum(),
            new Ailments(),
            new KarpenterDrift(),
            new BootIds(),
            new RunningJobs(),
            new EmptyDirs(),
            new PreStops(),
            new MemoryAutoscalers(),
            new LeftAlone(),
            new PlatformDrains(),
            new Unmodelled(),
            new Unchecked());

    List<Finding> on(Survey survey);
}
