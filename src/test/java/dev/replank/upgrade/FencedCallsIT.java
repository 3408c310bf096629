package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.Capability;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.kube.DriverLease;
import dev.replank.kube.Notes;
import dev.replank.kube.Relay;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Models;
import dev.replank.sandbox.TestSandbox;
import dev.replank.upgrade.providers.CallHandler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FencedCallsIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final Set<String> begun = ConcurrentHashMap.newKeySet();
    private final Map<String, Result> results = new ConcurrentHashMap<>();
    private final CountDownLatch goOn = new CountDownLatch(1);
    private Notes notes;

    /** Each call waits to be let go. The one whose id is "note" then keeps a note. */
    private final CallHandler platform = new CallHandler() {

        @Override
        public Outcome call(Call call) throws InterruptedException {
            begun.add(call.id());
            goOn.await();
            if (call.id().equals("note")) {
                notes.put("size", "3");
            }
            return Outcome.DONE;
        }
    };

    @Test
    void aLeaseInDoubtStopsCallsButLetsThoseThatTakeTheApiServerAwayEnd() throws IOException {
        sandbox.given(cluster().nodes(1).node(machine("cp").label(Labels.CONTROL_PLANE, "")));
        try (var connection = Connection.open(sandbox.kubeconfig(), null);
                var relay = new Relay(sandbox);
                var relayed = relay.connect();
                var lease = DriverLease.acquire(relayed, holder -> {});
                var world = new LiveWorld(connection, Set.of(Kind.NODE), Set.of(), 500, platform, lease)) {
            new Upgrades(connection).install();
            new Upgrades(connection).create(Models.surge());
            notes = new Notes(connection);
            world.start(call(Capability.ADD_NODE, "add", "node-1"));
            world.start(call(Capability.PREPARE_NODE, "worker", "node-1"));
            world.start(call(Capability.PREPARE_NODE, "cp", "cp"));
            world.start(call(Capability.UPGRADE_CONTROL_PLANE, "apply", ""));
            world.start(call(Capability.UPGRADE_CONTROL_PLANE, "note", ""));
            world.start(call(Capability.CONFIRM, "question", "node-1"));
            await().until(() -> begun.size() == 6);

            relay.cut();
            await().atMost(Duration.ofSeconds(30)).until(() -> !lease.held());
            goOn.countDown();
            await().until(() -> collect(world) == 6);

            assertThat(results)
                    .isEqualTo(Map.of(
                            "add", Result.UNANSWERED,
                            "worker", Result.UNANSWERED,
                            "note", Result.UNANSWERED,
                            "cp", Result.DONE,
                            "apply", Result.DONE,
                            "question", Result.DONE));
            assertThat(new Notes(connection).get("size")).isEmpty();
            relay.mend();
            await().atMost(Duration.ofSeconds(30)).until(lease::held);
            world.start(call(Capability.ADD_NODE, "again", "node-1"));
            await().until(() -> collect(world) == 7);
            assertThat(results).containsEntry("again", Result.DONE);
        }
    }

    private int collect(LiveWorld world) {
        for (Signal signal : world.await(Instant.MIN)) {
            if (signal instanceof Signal.Finished finished) {
                results.put(finished.action().key().id(), finished.outcome().result());
            }
        }
        return results.size();
    }

    private static Call call(Capability verb, String id, String node) {
        return Calls.of(verb, id, node, "", "", Version.parse("1.34.3"), "", Duration.ofMinutes(1));
    }
}
