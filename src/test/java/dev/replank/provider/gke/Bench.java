package dev.replank.provider.gke;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.auth.oauth2.ServiceAccountCredentials;
import dev.replank.api.Capability;
import dev.replank.api.CreationWatermark;
import dev.replank.api.DueNodes;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Version;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.kube.Machine;
import dev.replank.kube.client.KubeconfigContext;
import dev.replank.plan.Models;
import dev.replank.provider.ClusterAccess;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.Sessions;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.contract.Fleet;
import dev.replank.provider.contract.Mishaps;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The fake GKE with no cluster: its instances pass for nodes, and its operations end at once unless they are held. */
final class Bench implements Compute, ClusterAccess, AutoCloseable {
    final Mishaps mishaps = new Mishaps();
    final FakeGke gke;
    final Map<String, String> environment = new HashMap<>();
    ProviderConfig.Cloud flags = ProviderConfig.Cloud.NONE;
    String context = "renamed";
    UpgradeSpec upgradeSpec = spec("1.34", Strategy.BLUE_GREEN);
    Duration limit = Duration.ofSeconds(20);
    boolean begun;

    /** Whether the engine has kept the nodes from the autoscaler. */
    volatile boolean nodesHeld = true;

    private final Map<String, String> notes = new ConcurrentHashMap<>();
    private final List<Runnable> held = new CopyOnWriteArrayList<>();
    private volatile boolean holding;

    Bench(String location) throws IOException {
        gke = new FakeGke(location, List.of("europe-west1-b", "europe-west1-c"), mishaps, this);
        environment.put(GkeApi.ENDPOINT, gke.endpoint());
    }

    DueNodes due = DueNodes.NONE;

    @Override
    public DueNodes due() {
        return due;
    }

    static UpgradeSpec spec(String to, Strategy strategy) {
        return Models.to(to, UpgradeSpec.Part.BOTH, Models.request(strategy, 0, 1));
    }

    static Machine machine(MachineSpec spec) {
        return new Machine(
                Models.snapshot(ClusterBuilder.cluster().node(spec)).nodes().get(0),
                spec.identity().providerId(),
                "",
                Map.of());
    }

    /** As a new process has it. The key is handed over, so the default chain is never searched. */
    ProviderSession open() {
        var login = new GoogleLogin(
                environment,
                () -> ServiceAccountCredentials.fromStream(
                        new ByteArrayInputStream(gke.tokens.key().getBytes(UTF_8))));
        var kubeconfig = new KubeconfigContext(context, context, URI.create("https://127.0.0.1"), List.of(), Map.of());
        return new GkeSession(
                login,
                kubeconfig,
                new ProviderContext(
                        null,
                        Invocation.NONE,
                        upgradeSpec,
                        ProviderConfig.of(null, flags),
                        environment,
                        machines(),
                        pool -> true,
                        this,
                        line -> {}));
    }

    Outcome call(Capability verb, String pool, String origin) throws InterruptedException {
        return Sessions.call(
                open(),
                Calls.of(verb, "uid-pool-" + pool, "", pool, "", Version.parse("1.34"), "", limit, false, origin));
    }

    ObjectNode pool(String name) {
        return gke.pools.byName.get(name);
    }

    void masterRuns(String version) {
        gke.cluster.put("currentMasterVersion", version);
    }

    void hold() {
        holding = true;
    }

    void release() {
        holding = false;
        held.forEach(Runnable::run);
        held.clear();
    }

    @Override
    public void operate(Runnable work) {
        if (holding) {
            held.add(work);
        } else {
            work.run();
        }
    }

    @Override
    public void upgradeMaster() {}

    @Override
    public Fleet fleet() {
        return new Fleet.OnPaper(() -> true);
    }

    @Override
    public List<Machine> listMachines() {
        return machines();
    }

    @Override
    public Optional<UpgradeProgress> progress() {
        return Optional.of(new UpgradeProgress(
                        "upgrade", upgradeSpec, CreationWatermark.NONE, List.of(), false, List.of()))
                .filter(progress -> begun);
    }

    public List<Machine> machines() {
        return gke.pools.instances.stream().map(Bench::machine).toList();
    }

    @Override
    public Map<String, String> notes(String prefix) {
        Map<String, String> found = new TreeMap<>();
        notes.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .forEach(key -> found.put(key.substring(prefix.length()), notes.get(key)));
        return found;
    }

    @Override
    public void note(String key, String value) {
        notes.put(key, value);
    }

    @Override
    public void close() {
        gke.close();
    }

    @Override
    public List<Machine> cachedMachines() {
        return machines().stream()
                .map(machine -> nodesHeld ? Machine.of(NodeMark.HOLD.addTo(machine.node())) : machine)
                .toList();
    }
}
