package dev.replank.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.cluster.Selector;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SiblingReadsTest {
    private static final EvictionPrecondition ON_NEW =
            new EvictionPrecondition(Selector.parse("app=cart"), Set.of("new"), 1);

    private final StubServer server = new StubServer();
    private Connection connection;
    private SiblingReads reads;

    @BeforeEach
    void connect(@TempDir Path folder) throws Exception {
        connection = Connection.open(server.kubeconfig(folder, ""), null);
        reads = new SiblingReads(connection, null);
        server.requests.clear();
    }

    @AfterEach
    void stop() {
        connection.close();
        server.close();
    }

    private static StubServer.Answer replacement(String ready) {
        return new StubServer.Answer(200, """
                {"metadata": {"resourceVersion": "7"}, "items": [{
                  "metadata": {"namespace": "shop", "name": "new", "uid": "new", "resourceVersion": "5"},
                  "spec": {"nodeName": "node-2"},
                  "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "%s"}]}}]}
                """.formatted(ready));
    }

    /** Whether each of two more evictions may go, when both ask while the first read awaits its answer. */
    private List<Boolean> behind(StubServer.Answer first) throws Exception {
        var answer = new CompletableFuture<StubServer.Answer>();
        server.answers = request -> server.requests.size() == 1 ? answer.join() : replacement("True");
        var threads = new DaemonThreads("eviction");
        threads.start(new FutureTask<>(this::holds));
        await().until(() -> server.requests.size() == 1);
        List<FutureTask<Boolean>> others = List.of(new FutureTask<>(this::holds), new FutureTask<>(this::holds));
        for (FutureTask<Boolean> other : others) {
            Thread thread = threads.start(other);
            await().until(() -> thread.getState() == Thread.State.WAITING
                    && Stream.of(thread.getStackTrace())
                            .anyMatch(frame -> frame.getMethodName().equals("join")));
        }
        answer.complete(first);
        return List.of(others.get(0).get(), others.get(1).get());
    }

    private boolean holds() {
        return ON_NEW.holdsAmong(reads.readTogether("shop", ON_NEW));
    }

    @Test
    void evictionsSideBySideShareARead() throws Exception {
        assertThat(behind(replacement("True"))).containsExactly(true, true);
        assertThat(server.requests).hasSize(1);
    }

    @Test
    void aSharedReadThatSaysNoIsMadeAgain() throws Exception {
        assertThat(behind(replacement("False"))).containsExactly(true, true);
        assertThat(server.requests).hasSize(3);
    }

    @Test
    void aSharedReadThatFailsIsNoYes() throws Exception {
        assertThat(behind(new StubServer.Answer(500, "{}"))).containsExactly(true, true);
        assertThat(server.requests).hasSize(3);
    }

    @Test
    void aReadThatIsOverIsNotUsedAgain() {
        server.answers = request -> replacement("True");
        assertThat(holds()).isTrue();

        server.answers = request -> replacement("False");
        assertThat(holds()).isFalse();
    }
}
