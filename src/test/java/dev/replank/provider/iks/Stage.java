package dev.replank.provider.iks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capability;
import dev.replank.api.CreationWatermark;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Version;
import dev.replank.engine.Calls;
import dev.replank.kube.Machine;
import dev.replank.plan.Models;
import dev.replank.provider.ClusterAccess;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.Sessions;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.contract.Mishaps;
import dev.replank.sandbox.MachineSpec;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** The fake with no Kubernetes behind it. A test plays the engine's part. */
final class Stage implements ClusterAccess, FakeIbm.Hardware, AutoCloseable {
    final Mishaps mishaps = new Mishaps();
    final List<String> told = new ArrayList<>();
    final FakeIbm ibm;
    int booted;
    Duration limit = Duration.ofSeconds(20);

    private final Map<String, Node> nodes = new ConcurrentSkipListMap<>();
    private final Map<String, String> notes = new TreeMap<>();
    private final List<NodeUpgrade> turns = new ArrayList<>();
    private UpgradeSpec spec = Models.surge();
    private boolean begun;
    private int turnsStarted;

    Stage(boolean classic, String... zones) throws IOException {
        ibm = new FakeIbm(classic, List.of(zones), this, mishaps);
        ibm.machines().forEach(this::register);
    }

    /** A VPC cluster whose master is at 1.34 already, and whose workers' upgrade has begun. */
    static Stage underWay(String... zones) throws IOException {
        return new Stage(false, zones).lifted();
    }

    Stage lifted() {
        ibm.master = FakeIbm.NEW;
        ibm.fixPack = FakeIbm.NEW;
        begun = true;
        return this;
    }

    Stage asking(UpgradeSpec changed) {
        spec = changed;
        return this;
    }

    /** Each is as a new process would make it. */
    IksSession cloud() {
        return new IksSession(new IksApi(FakeIbm.CLUSTER, ibm.environment()), context());
    }

    ProviderContext context() {
        return Sessions.context(this, spec, "", Invocation.NONE, told::add);
    }

    /** Workers are numbered from 1, as they are ordered. */
    NodeUpgrade open(int worker, NodeUpgrade.Procedure procedure) {
        NodeUpgrade nodeUpgrade = NodeUpgrade.begin(
                ++turnsStarted,
                NodeUpgrade.Machine.of(nodes.get("10.240.0." + worker), "default"),
                procedure,
                CreationWatermark.NONE,
                List.of());
        turns.add(nodeUpgrade);
        return nodeUpgrade;
    }

    void end(NodeUpgrade nodeUpgrade) {
        turns.remove(nodeUpgrade);
        nodes.remove(nodeUpgrade.node());
    }

    void forget(String node) {
        nodes.remove(node);
    }

    String call(Capability verb, NodeUpgrade nodeUpgrade) throws InterruptedException {
        return Sessions.call(
                        cloud(),
                        Calls.of(
                                verb,
                                nodeUpgrade.number() + "-" + verb,
                                nodeUpgrade.node(),
                                "default",
                                nodeUpgrade.old().zone(),
                                Version.parse("1.34.3"),
                                "",
                                limit,
                                nodeUpgrade.procedure().surges(),
                                ""))
                .addedNode();
    }

    void call(Capability verb) throws InterruptedException {
        Sessions.call(cloud(), Calls.of(verb, verb.name(), "", "", "", Version.parse("1.34"), "", limit));
    }

    /** Whole turns, one after another, with every call made twice as after a crash. */
    void replace(NodeUpgrade.Procedure procedure, int... workers) throws InterruptedException {
        for (int worker : workers) {
            NodeUpgrade nodeUpgrade = open(worker, procedure);
            for (Capability verb : procedure.surges()
                    ? List.of(Capability.ADD_NODE, Capability.REMOVE_NODE)
                    : List.of(Capability.REMOVE_NODE, Capability.ADD_NODE)) {
                String first = call(verb, nodeUpgrade);
                assertThat(call(verb, nodeUpgrade)).isEqualTo(first);
            }
            end(nodeUpgrade);
        }
    }

    /** What has been asked of IBM, but for reads. */
    List<String> changes() {
        return mishaps.calls().stream()
                .filter(call -> call.matches("(re|update).*"))
                .toList();
    }

    @Override
    public List<Machine> listMachines() {
        return machines();
    }

    @Override
    public Optional<UpgradeProgress> progress() {
        return Optional.ofNullable(upgrade()).map(upgrade -> UpgradeProgress.of(upgrade, spec));
    }

    public List<Machine> machines() {
        return nodes.values().stream().map(Machine::of).toList();
    }

    Upgrade upgrade() {
        var start = new UpgradeStatus.Start(
                Version.parse("1.34.3"),
                CreationWatermark.NONE,
                List.of(new UpgradeStatus.Pool("default", 2, Version.parse("v1.33.4+IKS"), "", false, false)),
                Map.of(),
                Map.of(),
                List.of());
        return begun
                ? new Upgrade(
                        ObjectMeta.of("", "upgrade", "uid", Instant.EPOCH),
                        spec,
                        new UpgradeStatus(
                                UpgradeStatus.Phase.PENDING,
                                null,
                                "",
                                start,
                                UpgradeStatus.Stage.NONE,
                                turns,
                                turnsStarted,
                                false,
                                List.of()))
                : null;
    }

    @Override
    public Map<String, String> notes(String prefix) {
        return notes.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .collect(Collectors.toMap(key -> key.substring(prefix.length()), notes::get));
    }

    @Override
    public void note(String key, String value) {
        notes.put(key, value);
    }

    @Override
    public void boot(MachineSpec machine) {
        booted++;
        register(machine);
    }

    @Override
    public void remove(String name) {
        // The Node stays until the engine deletes it.
    }

    @Override
    public void reimage(String name, String kubelet) {
        Node old = nodes.get(name);
        nodes.put(
                name,
                new Node(
                        old.meta(),
                        false,
                        List.of(),
                        Resources.NONE,
                        Version.parse(kubelet),
                        old.bootId() + "-again",
                        old.readiness(),
                        List.of()));
    }

    @Override
    public void updateMaster(Runnable then) {
        then.run();
    }

    @Override
    public void close() {
        ibm.close();
    }

    private void register(MachineSpec machine) {
        ObjectMeta meta = ObjectMeta.of("", machine.name(), "uid-" + machine.name(), Instant.EPOCH)
                .withLabels(machine.labels());
        nodes.put(
                machine.name(),
                new Node(
                        meta,
                        false,
                        List.of(),
                        Resources.NONE,
                        Version.parse(machine.version()),
                        "boot",
                        Node.Readiness.READY,
                        List.of()));
    }
}
