package dev.replank.platform.iks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Horizon;
import dev.replank.model.Invocation;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Resources;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.plan.Models;
import dev.replank.platform.contract.Mishaps;
import dev.replank.sandbox.MachineSpec;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** The fake with no Kubernetes behind it. A test plays the engine's part. */
final class Stage implements Kube, FakeIbm.Hardware, AutoCloseable {
    final Mishaps mishaps = new Mishaps();
    final List<String> told = new ArrayList<>();
    final FakeIbm ibm;
    int booted;
    Duration limit = Duration.ofSeconds(20);

    private final Map<String, Node> nodes = new ConcurrentSkipListMap<>();
    private final Map<String, String> notes = new TreeMap<>();
    private final List<Turn> turns = new ArrayList<>();
    private Request request = Models.surge();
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

    Stage asking(Request changed) {
        request = changed;
        return this;
    }

    /** Each is as a new process would make it. */
    IksCluster cloud() {
        return new IksCluster(new ContainersApi(FakeIbm.CLUSTER, ibm.environment()), this, request, told::add);
    }

    /** Workers are numbered from 1, as they are ordered. */
    Turn open(int worker, Turn.Route route) {
        Turn turn = Turn.begin(
                ++turnsStarted,
                Turn.Machine.of(nodes.get("10.240.0." + worker), "default"),
                route,
                Horizon.NONE,
                List.of());
        turns.add(turn);
        return turn;
    }

    void end(Turn turn) {
        turns.remove(turn);
        nodes.remove(turn.node());
    }

    void forget(String node) {
        nodes.remove(node);
    }

    String call(Verb verb, Turn turn) throws InterruptedException {
        return cloud().call(new Call(
                        verb,
                        turn.number() + "-" + verb,
                        turn.node(),
                        "default",
                        turn.old().zone(),
                        Version.parse("1.34.3"),
                        "",
                        limit,
                        turn.route().surges(),
                        ""))
                .detail();
    }

    void call(Verb verb) throws InterruptedException {
        cloud().call(new Call(verb, verb.name(), "", "", "", Version.parse("1.34"), "", limit));
    }

    /** Whole turns, one after another, with every call made twice as after a crash. */
    void replace(Turn.Route route, int... workers) throws InterruptedException {
        for (int worker : workers) {
            Turn turn = open(worker, route);
            for (Verb verb : route.surges()
                    ? List.of(Verb.ADD_NODE, Verb.REMOVE_NODE)
                    : List.of(Verb.REMOVE_NODE, Verb.ADD_NODE)) {
                String first = call(verb, turn);
                assertThat(call(verb, turn)).isEqualTo(first);
            }
            end(turn);
        }
    }

    /** What has been asked of IBM, but for reads. */
    List<String> changes() {
        return mishaps.calls().stream()
                .filter(call -> call.matches("(re|update).*"))
                .toList();
    }

    @Override
    public List<Machine> machines() {
        return nodes.values().stream().map(Machine::of).toList();
    }

    @Override
    public Upgrade upgrade() {
        var start = new Progress.Start(
                Version.parse("1.34.3"),
                Horizon.NONE,
                List.of(new Progress.Pool("default", 2, Version.parse("v1.33.4+IKS"), "", false)),
                Map.of(),
                Map.of());
        return begun
                ? new Upgrade(
                        Meta.of("", "upgrade", "uid", Instant.EPOCH),
                        request,
                        Progress.NONE.startingFrom(start).withTurns(turns, turnsStarted))
                : null;
    }

    @Override
    public Map<String, String> notes(String prefix) {
        return notes.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .collect(Collectors.toMap(key -> key.substring(prefix.length()), notes::get));
    }

    @Override
    public Invocation invocation() {
        return Invocation.NONE;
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
        Meta meta = Meta.of("", machine.name(), "uid-" + machine.name(), Instant.EPOCH)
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
