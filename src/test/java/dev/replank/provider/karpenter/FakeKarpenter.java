package dev.replank.provider.karpenter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.TestSandbox;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Stands in for Karpenter on the sandbox, after the behaviour of kubernetes-sigs/karpenter of August 2026.
 *
 * <pre>{@code karpenter.given(nodePool("apps"), 2).forEach(cluster::node);}</pre>
 *
 * <p>Those machines run 1.33.4, so they drift at once under a newer control plane unless {@link #pinVersion} came first.
 * A new machine gets the control plane's version and the present image. Durations in objects pass in real time. It has one
 * EC2NodeClass, no budget schedules and no static pools, and it consolidates only empty nodes. Close it before the test ends.
 */
public final class FakeKarpenter implements AutoCloseable {
    private final FakeApi api;
    private final FakeCloud cloud = new FakeCloud();
    private final FakeNodeClass nodeClass;
    private final FakeLifecycle lifecycle;
    private final FakeTermination termination;
    private final FakeProvisioner provisioner;
    private final FakeDisruption disruption;
    private final ScheduledExecutorService rounds = Executors.newSingleThreadScheduledExecutor();
    private final List<Throwable> defects = new CopyOnWriteArrayList<>();
    private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);
    private volatile boolean paused;

    @SuppressWarnings("FutureReturnValueIgnored")
    public FakeKarpenter(TestSandbox sandbox) {
        api = new FakeApi(sandbox.client());
        nodeClass = new FakeNodeClass(sandbox.client());
        lifecycle = new FakeLifecycle(api, cloud, sandbox.machines());
        termination = new FakeTermination(api, cloud, sandbox.machines());
        provisioner = new FakeProvisioner(api, cloud);
        disruption = new FakeDisruption(api, provisioner);
        sandbox.client()
                .load(FakeKarpenter.class.getResourceAsStream("crds.yaml"))
                .serverSideApply();
        await().ignoreException(KubernetesClientException.class)
                .until(() -> api.pools().isEmpty() && api.claims().isEmpty());
        rounds.scheduleWithFixedDelay(() -> betweenRounds(this::round), 0, 200, TimeUnit.MILLISECONDS);
    }

    /** Makes the pool and its claims. The caller adds the machines, which are named POOL-1, POOL-2 and so on. */
    public List<MachineSpec> given(FakeNodePool pool, int nodes) {
        var machines = new ArrayList<MachineSpec>();
        betweenRounds(() -> {
            cloud.shapes.put(pool.name, pool.shape);
            GenericKubernetesResource stored = api.create(
                    "NodePool", new ObjectMetaBuilder().withName(pool.name).build(), pool.spec);
            for (int count = 0; count < nodes; count++) {
                machines.add(cloud.launchedEarlier(api.createClaim(stored)));
            }
        });
        return machines;
    }

    /** Changes a NodePool by a JSON merge patch of its spec. A change of its template drifts its nodes. */
    public void patchPool(String name, Map<String, ?> spec) {
        api.patch(pool(name), Map.of("spec", spec));
    }

    /** Publishes an image, from which every node with another has drifted. */
    public void setImage(String image) {
        betweenRounds(() -> cloud.image = image);
    }

    /** Pins the image to this version, such as v1.33.4, whatever the control plane runs. */
    public void pinVersion(String version) {
        betweenRounds(() -> cloud.pinnedVersion = version);
    }

    /** Writes this term in the node class, such as {@code id} or {@code alias}. What machines run does not follow from it. */
    public void selectAmi(String field, String value) {
        betweenRounds(() -> {
            nodeClass.amiSelectorTerm = Map.of(field, value);
            round();
        });
    }

    public void followControlPlane() {
        pinVersion("");
    }

    /** Without capacity, each new claim is deleted in place of its launch. */
    public void setCapacity(boolean available) {
        betweenRounds(() -> cloud.hasCapacity = available);
    }

    /** Does now what the end of {@code expireAfter} does: deletes the claim, whatever budgets and annotations say. */
    public void expire(String node) {
        api.delete(claimOf(node));
    }

    /** The controller does nothing more until {@link #resume}. */
    public void pause() {
        betweenRounds(() -> paused = true);
    }

    public void resume() {
        paused = false;
    }

    public GenericKubernetesResource pool(String name) {
        return api.of("NodePool").withName(name).require();
    }

    public List<FakeClaim> claims() {
        return api.claims();
    }

    public FakeClaim claimOf(String node) {
        return claims().stream()
                .filter(claim -> claim.nodeName().equals(node))
                .findAny()
                .orElseThrow();
    }

    /** The nodes that Karpenter chose by itself, in order, as "Drifted apps-1" or "Empty apps-2". */
    public List<String> disruptions() {
        return List.copyOf(disruption.chosen);
    }

    /** Waits until every claim is Initialized, and none is being deleted. */
    public void awaitInitialized() {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> claims().stream().allMatch(claim -> claim.is("Initialized") && !claim.isDeleting()));
    }

    /** Leaves no claim or pool, whose finalizers would outlast the test. */
    @Override
    public void close() {
        pause();
        rounds.shutdown();
        await().atMost(Duration.ofMinutes(1))
                .ignoreException(KubernetesClientException.class)
                .until(() -> {
                    for (FakeClaim claim : claims()) {
                        api.patch(claim.object(), Map.of("metadata", Map.of("finalizers", List.of())));
                        api.delete(claim);
                    }
                    api.of("NodePool").delete();
                    return claims().isEmpty();
                });
        assertThat(defects).as("what Karpenter's stand-in threw").isEmpty();
    }

    private void round() {
        if (paused) {
            return;
        }
        try {
            attempt(() -> {
                cloud.controlPlane =
                        api.client().getKubernetesVersion().getGitVersion().replaceAll("[-+].*", "");
                nodeClass.reconcile(cloud);
                FakeState state = FakeState.read(api);
                for (FakeClaim claim : state.claims()) {
                    attempt(
                            claim.isDeleting()
                                    ? () -> termination.reconcile(state, claim)
                                    : () -> lifecycle.reconcile(state, claim));
                }
                provisioner.reconcile(state);
                disruption.reconcile(state);
            });
        } catch (RuntimeException defect) {
            defects.add(defect);
            paused = true;
        }
    }

    /** A conflict, an object that has gone or an API server that is away is left to the next round. */
    static void attempt(Runnable step) {
        try {
            step.run();
        } catch (KubernetesClientException e) {
            if (e.getCode() == 400 || e.getCode() == 422) {
                throw e;
            }
        }
    }

    private void betweenRounds(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }
}
