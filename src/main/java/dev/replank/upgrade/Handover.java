package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.kube.Driver;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.UpgradeResources;
import dev.replank.kube.client.Connection;
import dev.replank.provider.PlatformFlags;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What someone who takes an unfinished upgrade over must know besides its progress.
 *
 * @param operated whether it is the operator's to drive
 * @param awaitsOperator whether a running operator takes it up unasked
 * @param blocked why the operator does not drive it; else empty
 * @param haltedAt when its last run stopped short, by that driver's clock; else empty
 * @param platformFlags those that a command needs to drive it, with placeholders
 */
public record Handover(
        Driver driver,
        boolean operated,
        boolean awaitsOperator,
        String blocked,
        String haltedAt,
        List<String> platformFlags) {

    public static Handover read(Connection connection, Upgrade upgrade, Driver found) {
        UpgradeResource resource = new UpgradeResources(connection).read(upgrade);
        Map<String, String> notes = resource.notes();
        Driver driver = found.orNamed(notes.getOrDefault(Driver.NOTE, ""));
        String blocked = resource.condition("Blocked", "message");
        // An operator without the hooks blocks an upgrade whose driver died, and that one is still the command line's.
        boolean operated = driver.isOperator() || (!blocked.isEmpty() && !upgrade.hasBegun());
        List<String> flags = upgrade.hasBegun() || !notes.isEmpty() ? PlatformFlags.in(notes) : List.of();
        return new Handover(
                driver,
                operated,
                operated && Transitions.wantsDriver(upgrade, resource.changed()),
                blocked,
                resource.condition("Halted", "lastTransitionTime"),
                flags);
    }

    /** Whether nothing more will happen until a person acts. */
    public boolean needsPerson(Upgrade upgrade) {
        // Where the Lease cannot be read, the phase still tells of a run that has stopped.
        boolean stopped = switch (upgrade.status().phase()) {
            case HALTED, PAUSED, WAITING -> driver.state() != Driver.State.ALIVE;
            default -> driver.isAbsent();
        };
        return stopped && !awaitsOperator;
    }

    /** The same after a look at the Lease, which may take some seconds. */
    public static Handover read(Connection connection, Upgrade upgrade, Consumer<String> notices) {
        return read(
                connection, upgrade, ClusterStatus.observer(connection, notices).driver());
    }
}
