package dev.replank.provider;

import dev.replank.api.DueNodes;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Signal;
import dev.replank.kube.Machine;
import dev.replank.kube.Notes;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The cluster behind a connection. Once a run has begun, the nodes and the upgrade are cached from that run's watch. */
public final class LiveCluster implements ClusterAccess {
    private final Connection connection;
    private final UpgradeSpec spec;
    private final Notes notes;
    private final DueNodes due;

    /** A copy of part of the loop's store, which only the loop's thread may read. Null until the run begins. */
    private @Nullable Store cache;

    private volatile Function<Node, DriftStatus> drift = node -> DriftStatus.NONE;

    public LiveCluster(Connection connection, UpgradeSpec spec, DueNodes due) {
        this.due = due;
        this.connection = connection;
        this.spec = spec;
        this.notes = new Notes(connection);
    }

    @Override
    public DueNodes due() {
        return due;
    }

    public Notes notes() {
        return notes;
    }

    /** Fills the cache from what the run has listed. */
    public synchronized void follow(View listed, Function<Node, DriftStatus> driftOf) {
        drift = driftOf;
        cache = new Store();
        cache.assessDrift(driftOf);
        listed.nodes().forEach(cache::put);
        listed.all(Kind.UPGRADE, Upgrade.class).forEach(cache::put);
    }

    /** Takes each signal before the loop does, so that the cache is never behind the view that led to a call. */
    public synchronized void hear(Signal signal) {
        if (cache == null) {
            return;
        }
        if (signal instanceof Signal.Changed changed
                && isCached(changed.object().kind())) {
            cache.put(changed.object());
        } else if (signal instanceof Signal.Removed removed
                && isCached(Kind.titled(removed.ref().kind()))) {
            cache.remove(removed.ref(), removed.uid());
        } else if (signal instanceof Signal.Listed listed && isCached(listed.kind())) {
            cache.replace(listed.kind(), listed.objects(), listed.version());
        }
    }

    @Override
    public List<Machine> listMachines() {
        return Machine.list(connection).stream().map(this::withDrift).toList();
    }

    @Override
    public List<Machine> cachedMachines() {
        return cached(View::nodes)
                .map(nodes -> nodes.stream()
                        .map(node -> new Machine(node, node.providerId(), "", Map.of()))
                        .toList())
                .orElseGet(this::listMachines);
    }

    @Override
    public Optional<Machine> machine(String node) {
        return Machine.get(connection, node).map(this::withDrift);
    }

    @Override
    public Optional<UpgradeProgress> progress() {
        return cached(view -> view.unfinishedUpgrade().map(upgrade -> UpgradeProgress.of(upgrade, upgrade.spec())))
                // A command's spec, such as a rollback's, is stored only after the provider has been asked about it.
                .orElseGet(() -> Optional.ofNullable(new Upgrades(connection).unfinishedIfReadable())
                        .map(upgrade ->
                                UpgradeProgress.of(upgrade, upgrade.isCarriedOnBy(spec) ? spec : upgrade.spec())));
    }

    @Override
    public Map<String, String> notes(String prefix) {
        return notes.under(prefix);
    }

    @Override
    public void note(String key, @Nullable String value) {
        notes.put(key, value);
    }

    private synchronized <T> Optional<T> cached(Function<View, T> read) {
        return Optional.<View>ofNullable(cache).map(read);
    }

    private Machine withDrift(Machine machine) {
        return new Machine(
                machine.node().withDrift(drift.apply(machine.node())),
                machine.providerId(),
                machine.address(),
                machine.annotations());
    }

    private static boolean isCached(@Nullable Kind kind) {
        return kind == Kind.NODE || kind == Kind.UPGRADE;
    }
}
