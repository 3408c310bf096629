package dev.replank.upgrade;

import dev.replank.plan.Plan;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Preflight} makes of a request to start an upgrade.
 *
 * @param refused null if the upgrade may start
 * @param withSideEffects makes the plan with what the control plane's upgrade would set Karpenter off to do
 */
public record StartPlan(
        Plan plan, BackupPolicy backup, @Nullable Refused refused, Supplier<Plan> withSideEffects) {}
