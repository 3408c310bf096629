package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.api.Capability;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.kube.DriverLease;
import dev.replank.kube.Relay;
import dev.replank.kube.Writer;
import dev.replank.kube.client.Connection;
import dev.replank.sandbox.TestSandbox;
import dev.replank.upgrade.providers.CallHandler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LiveWorldIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final List<Call> called = new CopyOnWriteArrayList<>();
    private final List<Signal> signals = new ArrayList<>();
    private volatile Callable<Outcome> machine = () -> Outcome.DONE;
    private Connection connection;

    private final CallHandler platform = new CallHandler() {

        @Override
        public Outcome call(Call call) throws InterruptedException {
            called.add(call);
            try {
                return machine.call();
            } catch (InterruptedException e) {
                throw e;
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    };

    @BeforeEach
    void connect() {
        connection = Connection.open(sandbox.kubeconfig(), null);
    }

    @AfterEach
    void disconnect() {
        connection.close();
    }

    private LiveWorld open(Connection through, DriverLease lease) {
        return new LiveWorld(through, Set.of(Kind.NODE, Kind.POD), Set.of(), 500, platform, lease);
    }

    private static Call call(Capability verb, String id) {
        return Calls.of(verb, id, "node-1", "default", "", Version.parse("1.34.3"), "", Duration.ofMinutes(1));
    }

    private static Node node(LiveWorld world) {
        return (Node) world.store().get(Ref.node("node-1"));
    }

    private <T> T next(LiveWorld world, Class<T> type) {
        Instant deadline = world.now().plusSeconds(30);
        while (signals.stream().noneMatch(type::isInstance)) {
            assertThat(world.now()).isBefore(deadline);
            signals.addAll(world.await(deadline));
        }
        Signal found = signals.stream().filter(type::isInstance).findFirst().orElseThrow();
        signals.remove(found);
        return type.cast(found);
    }

    private Outcome perform(LiveWorld world, Action action) {
        world.start(action);
        Signal.Finished finished = next(world, Signal.Finished.class);
        assertThat(finished.action()).isEqualTo(action);
        return finished.outcome();
    }

    @Test
    void aMachineGoesDownOnlyWhenItIsCordonedAndEmpty() {
        sandbox.given(
                cluster().nodes(1).with(daemonSet("agent"), barePod("solo").stopsIn(Duration.ofMinutes(1))));
        var remove = call(Capability.REMOVE_NODE, "1");
        var solo = sandbox.client().resource(sandbox.pods("solo").get(0));
        try (var world = open(connection, null)) {
            assertThat(perform(world, remove)).isEqualTo(new Outcome(Result.STALE, "Node node-1 is not cordoned"));

            new Writer(connection).cordon(node(world), true);
            assertThat(perform(world, call(Capability.UPGRADE_NODE, "2")).detail())
                    .contains("solo is still on Node node-1");

            solo.withGracePeriod(60).delete();
            assertThat(perform(world, remove).detail()).contains("solo is still on Node node-1");
            assertThat(called).isEmpty();

            solo.withGracePeriod(0).delete();
            assertThat(perform(world, remove)).isEqualTo(Outcome.DONE);
            assertThat(called).containsExactly(remove);
        }
    }

    @Test
    void withItsNodeGoneATerminatingPodNoLongerHoldsAMachine() {
        sandbox.applyYaml(
                "--- {apiVersion: v1, kind: Pod, metadata: {name: orphan, namespace: default, finalizers: [replank.test/hold]}, spec: {nodeName: node-1, containers: [{name: app, image: app}]}}");
        var remove = call(Capability.REMOVE_NODE, "1");
        try (var world = open(connection, null)) {
            assertThat(perform(world, remove).result()).isEqualTo(Result.STALE);

            sandbox.client().pods().inNamespace("default").withName("orphan").delete();
            assertThat(perform(world, remove)).isEqualTo(Outcome.DONE);
        }
    }

    @Test
    void anEvictionThatFollowsAnotherAtOnceStillNeedsItsSiblingToServe() {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(2)));
        try (var world = open(connection, null)) {
            List<Pod> pods = world.store().all(Kind.POD, Pod.class);
            Pod second = pods.get(1);
            var released = second.withMeta(
                    second.meta().withAnnotation(Annotations.RELEASE, "v1").withLabel(Labels.TEMPLATE_HASH, null));
            var onTheFirst = new EvictionPrecondition(
                    Selector.parse("app=cart"), Set.of(pods.get(0).uid()), 1);
            assertThat(released.released()).isTrue();

            // Its read, and the watch that then shows it, would spare the next eviction a read.
            var onTheSecond = new EvictionPrecondition(Selector.parse("app=cart"), Set.of(second.uid()), 1);
            assertThat(perform(world, new Action.Evict(pods.get(0), onTheSecond, null)))
                    .isEqualTo(Outcome.DONE);
            assertThat(perform(world, new Action.Evict(released, onTheFirst, null))
                            .detail())
                    .contains("fewer pods are serving");
        }
    }

    @Test
    void aFailedReadIsNotAnEmptyNode() throws IOException {
        try (var relay = new Relay(sandbox);
                var relayed = relay.connect();
                var world = open(relayed, null)) {
            relay.cut();

            assertThat(perform(world, call(Capability.REMOVE_NODE, "1")).result())
                    .isEqualTo(Result.UNANSWERED);
            assertThat(called).isEmpty();
        }
    }

    @Test
    void slowPlatformCallsHoldUpNoWriteAndEndOnClose() {
        sandbox.given(cluster().nodes(1));
        machine = () -> new LinkedBlockingQueue<Outcome>().take();
        var world = open(connection, null);
        try (world) {
            IntStream.range(0, 40).forEach(id -> world.start(call(Capability.ADD_NODE, "" + id)));
            await().until(() -> called.size() == 40);

            assertThat(perform(world, new Action.DeleteNode(node(world)))).isEqualTo(Outcome.DONE);
            world.interrupt();
            next(world, Signal.Interrupted.class);
        }

        assertThat(world.await(Instant.MIN))
                .filteredOn(Signal.Finished.class::isInstance)
                .hasSize(40)
                .doesNotHaveDuplicates();
    }

    @Test
    void aPlatformThatThrowsStillFinishes() {
        machine = () -> {
            throw new NoClassDefFoundError("sdk");
        };
        try (var world = open(connection, null)) {
            assertThat(perform(world, call(Capability.ADD_NODE, "1")).result()).isEqualTo(Result.FAILED);
        }
    }

    @Test
    void aSupersededDriverDoesNothingMore() throws IOException {
        sandbox.given(cluster().nodes(1));
        try (var lease = DriverLease.acquire(connection, holder -> {});
                var world = open(connection, lease)) {
            var running = call(Capability.UPGRADE_CONTROL_PLANE, "0");
            machine = () -> new LinkedBlockingQueue<Outcome>().take();
            world.start(running);
            await().until(() -> called.remove(running));
            connection.patch(
                    "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/replank",
                    Connection.Patch.MERGE,
                    new ObjectMapper().readTree("{\"spec\": {\"holderIdentity\": \"rival\"}}"));
            assertThat(next(world, Signal.LeaseLost.class).holder()).isEqualTo("rival");
            assertThat(next(world, Signal.Finished.class).outcome().result()).isEqualTo(Result.UNANSWERED);

            assertThat(perform(world, new Action.DeleteNode(node(world))).result())
                    .isEqualTo(Result.STALE);
            assertThat(perform(world, call(Capability.ADD_NODE, "1")).result()).isEqualTo(Result.STALE);
        }
        assertThat(sandbox.nodes()).hasSize(1);
        assertThat(called).isEmpty();
    }
}
