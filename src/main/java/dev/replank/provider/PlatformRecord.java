package dev.replank.provider;

import dev.replank.api.Upgrade;
import dev.replank.kube.Notes;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What an upgrade is driven with, kept in its notes. A later run that lacked any of it would do harm without a word:
 * another platform knows nothing of this one's machines, and a gate that is missing lets every node through.
 *
 * <p>Only names are kept. A path or a command is never taken from the cluster.
 *
 * @param platform as {@code --platform} spells it
 * @param poolPlatforms {@code POOL=PLATFORM} for each pool that has a provider of its own
 * @param gates the optional hooks
 * @param kubeadmFlags those that decide what kubeadm writes
 */
public record PlatformRecord(
        String platform, List<String> poolPlatforms, List<String> gates, List<String> kubeadmFlags) {
    public static final String PLATFORM = "platform";
    private static final String POOL_PLATFORMS = "pool-platforms";
    static final String GATES = "gates";
    static final String KUBEADM_FLAGS = "kubeadm-flags";

    /** Earlier releases kept no note of these platforms, and none of gates. */
    private static final Set<String> ONCE_UNRECORDED = Set.of("hooks", "kubeadm", "none");

    /** Throws {@link BadInput} if the unfinished upgrade began with something that this run lacks. */
    public void requireAbleToCarryOn(Connection connection, boolean rollback) {
        Upgrade upgrade = new Upgrades(connection).unfinished();
        if (upgrade == null || !upgrade.hasBegun()) {
            return;
        }
        require(upgrade, Notes.of(connection, upgrade), rollback);
    }

    /** The same for the rollback of a finished upgrade, whose machines and gates are that upgrade's. */
    public void requireAbleToTakeBack(Connection connection, Upgrade finished) {
        require(finished, Notes.of(connection, finished), true);
    }

    private void require(Upgrade upgrade, Map<String, String> notes, boolean rollback) {
        String began = notes.getOrDefault(PLATFORM, "");
        if (began.isEmpty() ? !ONCE_UNRECORDED.contains(platform) : !began.equals(platform)) {
            throw new BadInput(upgrade.ref() + " began with another platform, and only that one can carry it on. Give "
                    + switch (began) {
                        case "" -> "the --hooks or --platform that it began with.";
                        case "hooks" -> "--hooks DIR, with the hooks that it began with.";
                        default -> "--platform " + began + ".";
                    });
        }
        List<String> pools = lacking(notes, POOL_PLATFORMS, poolPlatforms);
        if (!pools.isEmpty()) {
            throw new BadInput(upgrade.ref() + " began with another platform for some pools ("
                    + String.join(", ", pools) + "). Give them the same as before.");
        }
        List<String> hooks = lacking(notes, GATES, gates);
        if (!hooks.isEmpty()) {
            throw new BadInput(
                    upgrade.ref() + " began with the " + (hooks.size() == 1 ? "hook " : "hooks ")
                            + String.join(", ", hooks)
                            + ", which this run lacks. Give --hooks DIR as before. To go on without a hook, put a script of its name there that exits with 0.");
        }
        // A rollback does not run kubeadm.
        List<String> flags = rollback ? List.of() : lacking(notes, KUBEADM_FLAGS, kubeadmFlags);
        if (!flags.isEmpty()) {
            throw new BadInput(upgrade.ref() + " began with kubeadm's " + String.join(", ", flags)
                    + ", which this run lacks. Give --kubeadm-arg as before. A flag's value may differ.");
        }
    }

    /** Writes it to the unfinished upgrade, for a caller that holds the Lease. */
    public void keep(Connection connection, Notes notes, boolean rollback, ProviderConfig config) {
        // Another driver may have begun the upgrade, or kept notes, since they were read.
        requireAbleToCarryOn(connection, rollback);
        notes.forget();
        Upgrade upgrade = new Upgrades(connection).unfinished();
        // If an earlier release began it, this run's platform may be wrong, and must not lock out the right one.
        if (upgrade == null || !upgrade.hasBegun()) {
            notes.put(PLATFORM, platform);
        }
        notes.put(PlatformFlags.NOTE, PlatformFlags.noteOf(config));
        Map.of(POOL_PLATFORMS, poolPlatforms, GATES, gates, KUBEADM_FLAGS, kubeadmFlags)
                .forEach((key, names) -> notes.put(key, names.isEmpty() ? null : String.join(" ", names)));
    }

    private static List<String> lacking(Map<String, String> notes, String key, List<String> present) {
        return Stream.ofNullable(notes.get(key))
                .flatMap(names -> Stream.of(names.split(" ", -1)))
                .filter(name -> !present.contains(name))
                .toList();
    }
}
