package dev.replank.provider.eks;

import dev.replank.provider.Backoff;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.eks.EksCheckpoints.Reference;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.eks.model.AddonStatus;

/**
 * Updates the add-ons, one step at a time. Each step is noted before it is asked for, and a repeat of the call begins
 * each add-on with its noted step. So an update is followed to its end and to a healthy add-on, whichever version EKS shows meanwhile.
 */
record AddOnUpdates(EksApi cluster, ProviderContext context, String callId, CallDeadline deadline) {
    /** Takes each add-on that does not support the target to a version that supports both. */
    void beforeControlPlane(String target) throws InterruptedException {
        String running = cluster.describe().version();
        if (!AddOnVersions.isNewer(target, running)) {
            return;
        }
        for (AddOn listed : AddOn.all(cluster)) {
            AddOn addOn = afterNotedStep(listed);
            AddOnVersions next = AddOnVersions.of(cluster, addOn.name(), target);
            take(addOn, AddOnVersions.of(cluster, addOn.name(), running).stepsToSupport(next, addOn.version()));
        }
    }

    void afterControlPlane(String target) throws InterruptedException {
        for (AddOn listed : AddOn.all(cluster)) {
            AddOn addOn = afterNotedStep(listed);
            take(addOn, AddOnVersions.of(cluster, addOn.name(), target).stepsToStandard(addOn.version()));
        }
    }

    private AddOn afterNotedStep(AddOn addOn) throws InterruptedException {
        Optional<Reference> noted = EksCheckpoints.ADD_ONS.get(context.cluster(), addOn.name());
        return noted.isPresent() ? update(addOn, noted.get().id()) : addOn;
    }

    private void take(AddOn addOn, List<String> steps) throws InterruptedException {
        for (String version : steps) {
            EksCheckpoints.ADD_ONS.put(context.cluster(), addOn.name(), new Reference(version));
            update(addOn, version);
        }
    }

    private AddOn update(AddOn addOn, String version) throws InterruptedException {
        String name = addOn.name();
        new EksUpdates(cluster, context, null, addOn, callId + "-" + name + "-" + version, deadline).run(token -> {
            AddOn now = AddOn.read(cluster, name);
            boolean failedThere =
                    now.version().equals(version) && now.described().status() == AddonStatus.UPDATE_FAILED;
            return failedThere || AddOnVersions.isNewer(version, now.version())
                    ? now.update(cluster, version, token)
                    : null;
        });
        // An add-on is DEGRADED for as long as its new pods are starting.
        Duration limit = Collections.min(List.of(context.spec().timeouts().ready(), deadline.left()));
        return Backoff.until(limit, "add-on " + name + " to be healthy at " + version, () -> {
            AddOn now = AddOn.read(cluster, name);
            if (!now.isHealthy()) {
                throw ProviderError.retryable("EKS says that it is " + now.condition());
            }
            if (AddOnVersions.isNewer(version, now.version())) {
                throw ProviderError.retryable(
                        "EKS has it at " + now.version() + ", so another tool may have taken it back");
            }
            return Optional.of(now);
        });
    }
}
