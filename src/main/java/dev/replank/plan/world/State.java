package dev.replank.plan.world;

import dev.replank.model.Attachment;
import dev.replank.model.Budget;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Store;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.model.Workload;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The model's objects. Each write gets a new version and is shown to the watchers, who must not write in turn. */
public final class State {
    /** Told of each change: nothing before for an addition, nothing after for a removal. */
    public interface Watcher {
        void changed(@Nullable ClusterObject before, @Nullable ClusterObject after);
    }

    private final Store store;
    private final Timeline timeline;
    private final Behaviour behaviour;
    private final List<Watcher> watchers = new ArrayList<>();
    private long version;

    State(Store store, Instant now, Behaviour behaviour) {
        this.store = store;
        this.timeline = new Timeline(now);
        this.behaviour = behaviour;
        for (Kind kind : Kind.values()) {
            for (ClusterObject object : store.all(kind, ClusterObject.class)) {
                version = Math.max(version, object.meta().version());
            }
        }
    }

    public View view() {
        return store;
    }

    public Timeline timeline() {
        return timeline;
    }

    public long version() {
        return version;
    }

    public void watch(Watcher watcher) {
        watchers.add(watcher);
    }

    /** Metadata for an object that is about to be made. */
    public Meta newMeta(String namespace, String name) {
        return Meta.of(namespace, name, "model-" + ++version, timeline.now().truncatedTo(ChronoUnit.SECONDS));
    }

    /** A name that nothing else has. */
    public String newName(String stem) {
        return stem + "-new" + Long.toString(++version, Character.MAX_RADIX);
    }

    public ClusterObject put(ClusterObject object) {
        ClusterObject before = store.get(object.ref());
        ClusterObject after = stamped(object, object.meta().withVersion(++version));
        store.put(after);
        watchers.forEach(watcher -> watcher.changed(before, after));
        return after;
    }

    public void remove(ClusterObject object) {
        ClusterObject before = current(object);
        if (before != null) {
            version++;
            store.remove(before.ref(), before.uid());
            watchers.forEach(watcher -> watcher.changed(before, null));
        }
    }

    /** Deletes a pod as the API server does: at once if nothing runs, else with its grace period. */
    public void terminate(Pod pod) {
        if (pod.finished() || !pod.scheduled()) {
            remove(pod);
        } else if (!pod.terminating()) {
            put(pod.withMeta(pod.meta().deletedAt(timeline.now().plus(pod.spec().grace()))));
        }
    }

    /** The same object as it is now; null if it has gone, even if another has its name. */
    @SuppressWarnings("unchecked") // An object's UID fixes its kind.
    public <T extends ClusterObject> @Nullable T current(T object) {
        ClusterObject held = store.get(object.ref());
        return held != null && held.uid().equals(object.uid()) ? (T) held : null;
    }

    Behaviour behaviour() {
        return behaviour;
    }

    private static ClusterObject stamped(ClusterObject object, Meta meta) {
        if (object instanceof Pod pod) {
            return pod.withMeta(meta);
        } else if (object instanceof Node node) {
            return node.withMeta(meta);
        } else if (object instanceof Workload workload) {
            return workload.withMeta(meta);
        } else if (object instanceof Budget was) {
            return new Budget(
                    meta, was.selector(), was.minAvailable(), was.maxUnavailable(), was.alwaysEvictsUnhealthy(), false);
        } else if (object instanceof Volume volume) {
            return new Volume(meta, volume.affinity(), volume.local());
        } else if (object instanceof Attachment attachment) {
            return new Attachment(meta, attachment.node(), attachment.volume());
        } else if (object instanceof Upgrade upgrade) {
            return new Upgrade(meta, upgrade.request(), upgrade.progress());
        }
        throw new IllegalArgumentException(
                "the model never writes a " + object.kind().title());
    }
}
