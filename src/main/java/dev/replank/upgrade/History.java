package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.UpgradeResources;
import dev.replank.kube.client.Connection;
import dev.replank.rules.LateRollback;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cluster's Upgrades: the finished ones in the order in which they ended, and then the others. */
public record History(List<UpgradeResource> all) {
    public History {
        Comparator<UpgradeResource> byEnd = Comparator.comparing(
                resource -> resource.finished() ? resource.upgrade() : null, Comparator.nullsLast(LateRollback.BY_END));
        all = all.stream()
                .sorted(byEnd.thenComparing(UpgradeResource::created).thenComparing(UpgradeResource::ref))
                .toList();
    }

    public static History read(Connection connection) {
        return new History(new UpgradeResources(connection).list());
    }

    /** False if the Upgrade has changed since it was read, and so stays. */
    public static boolean delete(Connection connection, UpgradeResource resource) {
        return new UpgradeResources(connection).delete(resource);
    }

    /** The name of the finished rollback that has taken this upgrade back, if one is listed. A manifest's name may have been used before. */
    public Optional<String> rolledBackBy(Upgrade upgrade) {
        return upgrades().stream()
                .filter(other -> other.finished()
                        && upgrade.finished()
                        && upgrade.name().equals(other.spec().target().rollbackOf())
                        && LateRollback.BY_END.compare(upgrade, other) < 0)
                .map(Upgrade::name)
                .findFirst();
    }

    /** What may go so that the last {@code keep} finished Upgrades stay, oldest first. Only what the command line made is among it. */
    public List<UpgradeResource> beyond(int keep) {
        List<UpgradeResource> finished =
                all.stream().filter(UpgradeResource::finished).toList();
        Set<String> needed = upgrades().stream()
                .filter(upgrade -> !upgrade.finished())
                .flatMap(upgrade -> Stream.ofNullable(upgrade.spec().target().rollbackOf()))
                .collect(Collectors.toSet());
        List<UpgradeResource> going = finished.stream()
                .limit(Math.max(0, finished.size() - keep))
                .filter(resource -> resource.madeByCommandLine()
                        && !resource.deleting()
                        && !needed.contains(resource.ref().name()))
                .toList();
        // Without the latest, an older upgrade that stays would pass for it, and could be rolled back.
        Optional<Upgrade> latest = LateRollback.latest(upgrades());
        boolean olderStays = LateRollback.latest(
                        upgradesIn(finished.stream().filter(resource -> !going.contains(resource))))
                .isPresent();
        return going.stream()
                .filter(resource -> !olderStays || !latest.orElseThrow().uid().equals(resource.uid()))
                .toList();
    }

    private List<Upgrade> upgrades() {
        return upgradesIn(all.stream());
    }

    private static List<Upgrade> upgradesIn(Stream<UpgradeResource> resources) {
        return resources
                .flatMap(resource -> Stream.ofNullable(resource.upgrade()))
                .toList();
    }
}
