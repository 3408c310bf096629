package dev.replank.engine;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.Store;
import java.util.List;

/** Something that a world tells the loop. */
public sealed interface Signal {
    /** An object as a watch or a reply shows it. Older versions than the view holds are ignored. */
    record Changed(ClusterObject object) implements Signal {}

    record Removed(Ref ref, String uid) implements Signal {}

    /** Every object of a kind, as of a {@code resourceVersion}. */
    record Listed(Kind kind, List<ClusterObject> objects, long version) implements Signal {}

    /** Sent after the {@link Changed} or {@link Removed} that the action's reply gives rise to. */
    record Finished(Action action, Outcome outcome) implements Signal {}

    /** A watch is broken, or the Lease is not renewed. The loop does nothing until each such source is back. */
    record Disconnected(String source, String reason) implements Signal {}

    record Reconnected(String source) implements Signal {}

    /** A probe's latest request has failed, or, if the reason is empty, none has. */
    record Probed(String failure) implements Signal {}

    /** Prometheus has been asked about the gates. */
    record Gated(GateReading reading) implements Signal {}

    /** The probes have failed too often. */
    record Alarm(String reason) implements Signal {}

    /** Something has happened that the engine learns of in another way. */
    record Nudge() implements Signal {}

    /** An action has thrown. Its end is told as usual. */
    record Defect(Throwable cause) implements Signal {}

    /** The user asked the run to end. */
    record Interrupted() implements Signal {}

    /** The operator's replica is shutting down. */
    record HandOver() implements Signal {}

    /** Another driver holds the Lease, so this one must not write again. */
    record LeaseLost(String holder) implements Signal {}

    /** Makes the store show what this signal says of objects, if it says anything of them. */
    default void applyTo(Store store) {
        if (this instanceof Changed changed) {
            store.put(changed.object());
        } else if (this instanceof Removed removed) {
            store.remove(removed.ref(), removed.uid());
        } else if (this instanceof Listed listed) {
            store.replace(listed.kind(), listed.objects(), listed.version());
        }
    }
}
