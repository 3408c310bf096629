package dev.replank.provider;

import dev.replank.api.DueNodes;
import dev.replank.kube.Machine;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a provider reads from Kubernetes and stores there. Any thread may use it. A read may throw {@link ClusterError}. */
public interface ClusterAccess {
    /** Lists every node now. Use it where a node's absence lets something be removed, and never in a poll. */
    List<Machine> listMachines();

    /**
     * The nodes that the run's watch has shown, with no address and no annotations. A node that has just registered may be
     * missing, so use it where absence only means to wait.
     */
    default List<Machine> cachedMachines() {
        return listMachines();
    }

    /** Reads one node now. */
    default Optional<Machine> machine(String node) {
        return listMachines().stream()
                .filter(machine -> machine.node().name().equals(node))
                .findFirst();
    }

    /** Never older than the status on which the engine made a call. Empty if no upgrade is unfinished. */
    Optional<UpgradeProgress> progress();

    /** The same for the plan, the run and any resume. */
    default DueNodes due() {
        return DueNodes.NONE;
    }

    /** The upgrade's notes whose keys have this prefix, by the rest of their keys. {@link Checkpoint} gives them a type. */
    Map<String, String> notes(String prefix);

    /** Returns once the note is stored. Null removes it. */
    void note(String key, @Nullable String value);

    default Optional<String> note(String key) {
        return Optional.ofNullable(notes(key).get(""));
    }
}
