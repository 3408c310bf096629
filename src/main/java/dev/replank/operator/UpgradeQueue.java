package dev.replank.operator;

import dev.replank.api.Upgrade;
import dev.replank.cluster.PodRelease;
import dev.replank.kube.UpgradeResource;
import dev.replank.upgrade.Transitions;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The unfinished Upgrades that are not being deleted, in the order in which they will run. */
record UpgradeQueue(List<UpgradeResource> unfinished) {

    static UpgradeQueue of(List<UpgradeResource> all) {
        return new UpgradeQueue(all.stream()
                .filter(resource -> !resource.finished() && !resource.deleting())
                .sorted(Comparator.comparing((UpgradeResource resource) -> !resource.begun())
                        .thenComparing(UpgradeResource::created)
                        .thenComparing(UpgradeResource::ref))
                .toList());
    }

    /** An Upgrade that cannot be read keeps its place only if it has begun. */
    @Nullable
    UpgradeResource first() {
        return unfinished.stream()
                .filter(resource -> resource.upgrade() != null || resource.begun())
                .findFirst()
                .orElse(null);
    }

    /** The first, if it wants a driver. */
    @Nullable
    UpgradeResource runnable() {
        UpgradeResource first = first();
        Upgrade upgrade = first == null ? null : first.upgrade();
        return first != null && upgrade != null && Transitions.wantsDriver(upgrade, first.changed()) ? first : null;
    }

    /** The actors of the upgrades that a driver may be carrying out, and whose released pods are therefore its own. */
    Set<String> actorsAtWork() {
        return unfinished.stream()
                .filter(resource -> resource.begun() && resource.upgrade() != null)
                .map(resource -> PodRelease.UPGRADE_ACTOR + resource.ref().name())
                .collect(Collectors.toSet());
    }
}
