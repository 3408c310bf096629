package dev.replank.kube;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Workload;
import dev.replank.engine.Action;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Moment;
import dev.replank.kube.client.Reply;
import dev.replank.plan.Models;
import dev.replank.sandbox.TestSandbox;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WriterIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private Connection connection;
    private Writer writer;
    private List<Signal> signals;

    @BeforeEach
    void connect() {
        connection = Connection.open(sandbox.kubeconfig(), null);
        writer = new Writer(connection);
    }

    @AfterEach
    void disconnect() {
        connection.close();
    }

    private <T extends ClusterObject> List<T> all(Kind kind, Class<T> type) {
        return new Lister(connection, 500).read(Set.of(kind), Set.of()).all(kind, type);
    }

    private Pod pod() {
        return all(Kind.POD, Pod.class).get(0);
    }

    private Node node() {
        return all(Kind.NODE, Node.class).get(0);
    }

    private Outcome perform(Action action) {
        signals = writer.perform(action);
        return outcomeOf(signals);
    }

    private Outcome evict(Pod pod) {
        return perform(new Action.Evict(pod, null, null));
    }

    private ClusterObject changed() {
        return ((Signal.Changed) signals.get(signals.size() - 2)).object();
    }

    private static Signal removed(ClusterObject object) {
        return new Signal.Removed(object.ref(), object.uid());
    }

    private Action.ReleasePod release(Pod pod) {
        var release = new PodRelease(pod.labels().get(Labels.TEMPLATE_HASH), "drain/node-1", Instant.now());
        return new Action.ReleasePod(
                pod,
                release.applyTo(pod.meta(), all(Kind.DEPLOYMENT, Workload.class).get(0)));
    }

    private void label(ClusterObject object) throws IOException {
        connection
                .patch(
                        ApiPaths.of(object),
                        Connection.Patch.MERGE,
                        Reply.JSON.readTree("{\"metadata\": {\"labels\": {\"touched\": \"yes\"}}}"))
                .require("label it");
    }

    private void admitThrough(StubServer webhook, String type, String resource, String operation) throws Exception {
        sandbox.applyYaml("""
                apiVersion: admissionregistration.k8s.io/v1
                kind: %sWebhookConfiguration
                metadata: {name: test}
                webhooks:
                - name: webhook.replank.test
                  admissionReviewVersions: [v1]
                  sideEffects: None
                  clientConfig: {url: '%s', caBundle: %s}
                  rules: [{apiGroups: [''], apiVersions: [v1], resources: [%s], operations: [%s]}]
                """.formatted(type, webhook.url(), StubServer.authorityData(), resource, operation));
    }

    private static Function<StubServer.Request, StubServer.Answer> verdict(String fields) {
        return request -> {
            String uid = new Reply(200, request.body().getBytes(StandardCharsets.UTF_8))
                    .json()
                    .at("/request/uid")
                    .asText();
            return new StubServer.Answer(
                    200,
                    "{\"apiVersion\": \"admission.k8s.io/v1\", \"kind\": \"AdmissionReview\", \"response\": {\"uid\": \"%s\", %s}}"
                            .formatted(uid, fields));
        };
    }

    /** Admission takes up a new rule a moment after it is stored, so this asks by dry run. */
    private void awaitRefusalOf(Supplier<Action> action) {
        writer = new Writer(connection, true);
        await().until(() -> perform(action.get()).is(Result.REFUSED));
        writer = new Writer(connection);
    }

    @Test
    void anEvictionTakesOnlyThePodAsItWasSeen() throws IOException {
        sandbox.given(cluster().nodes(1).with(barePod("solo").stopsIn(Duration.ofMinutes(1))));
        Pod seen = pod();
        label(seen);

        assertThat(evict(seen).result()).isEqualTo(Result.STALE);
        Pod current = (Pod) changed();
        assertThat(current.terminating()).isFalse();

        Pod namesake = current.withMeta(ObjectMeta.of(current.namespace(), current.name(), "earlier", Instant.EPOCH)
                .withVersion(current.meta().version()));
        assertThat(evict(namesake).result()).isEqualTo(Result.STALE);
        assertThat(perform(new Action.HandBack(namesake, namesake.meta().withLabel("a", "b")))
                        .result())
                .isEqualTo(Result.STALE);
        assertThat(signals).contains(removed(namesake));
        assertThat(pod()).isEqualTo(current);

        assertThat(perform(new Action.Evict(current, null, Duration.ofHours(1))))
                .isEqualTo(Outcome.DONE);
        assertThat(changed().meta().deleted()).isAfter(Instant.now().plus(Duration.ofMinutes(50)));

        sandbox.client()
                .pods()
                .inNamespace(seen.namespace())
                .withName("solo")
                .withGracePeriod(0)
                .delete();
        assertThat(evict(current).result()).isEqualTo(Result.STALE);
        assertThat(signals).contains(removed(current));
    }

    @Test
    void aBudgetRefusesAnEvictionAndSaysWhyButNotADeletion() {
        sandbox.given(cluster()
                .nodes(1)
                .with(deployment("cart").replicas(1).minAvailable(1).stopsIn(Duration.ofMinutes(1))));
        Pod pod = pod();

        Outcome refusal = evict(pod);
        assertThat(refusal.result()).isEqualTo(Result.REFUSED);
        assertThat(refusal.detail()).contains("cart needs 1 healthy pods and has 1");

        sandbox.applyYaml(
                "--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: second, namespace: %s}, spec: {selector: {}, minAvailable: 0}}"
                        .formatted(pod.namespace()));
        assertThat(evict(pod).detail()).contains("more than one");
        assertThat(evict(pod).result()).isEqualTo(Result.REFUSED);

        assertThat(perform(new Action.DeletePod(pod, null, null))).isEqualTo(Outcome.DONE);
        assertThat(changed().meta().deleted()).isNotNull();
    }

    @Test
    void aWebhookRefusesWhateverCodeItChooses() throws Exception {
        sandbox.given(cluster().nodes(1).with(barePod("solo")));
        Pod pod = pod();
        try (var webhook = new StubServer()) {
            webhook.answers = verdict("\"allowed\": false");
            admitThrough(webhook, "Validating", "pods/eviction", "CREATE");
            awaitRefusalOf(() -> new Action.Evict(pod, null, null));

            for (int code : List.of(400, 401, 403, 404, 409, 429, 500)) {
                webhook.answers = verdict(
                        "\"allowed\": false, \"status\": {\"code\": %d, \"message\": \"not now\"}".formatted(code));
                Outcome outcome = evict(pod);
                assertThat(outcome.result()).as("code %d", code).isEqualTo(Result.REFUSED);
                assertThat(outcome.detail()).contains("not now");
                assertThat(signals).hasSize(1);
            }
        }
        assertThat(evict(pod).result()).as("with the webhook down").isEqualTo(Result.UNANSWERED);
    }

    @Test
    void aTerminatingNamespaceRefuses() {
        sandbox.given(cluster().nodes(1).with(barePod("solo").in("leaving").stopsIn(Duration.ofMinutes(1))));
        sandbox.client().namespaces().withName("leaving").delete();

        awaitRefusalOf(() -> new Action.Evict(pod(), null, null));

        assertThat(evict(pod()).detail()).contains("being terminated");
    }

    @Test
    void aMissingPermissionFailsAndIsNamed() {
        sandbox.given(cluster().nodes(1).with(barePod("solo")));
        try (var restricted = Connection.open(sandbox.kubeconfigAllowing(), null)) {
            writer = new Writer(restricted);
            Outcome outcome = evict(pod());

            assertThat(outcome.result()).isEqualTo(Result.FAILED);
            assertThat(outcome.detail()).contains("cannot create resource \"pods/eviction\"");
        }
    }

    @Test
    void nothingIsEvictedOnceTheSiblingThatItCountsOnHasGone() {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(2)));
        List<Pod> pods = all(Kind.POD, Pod.class);
        var selector = Selector.parse("app=cart");
        assertThat(perform(new Action.Evict(
                        pods.get(0),
                        new EvictionPrecondition(selector, Set.of(pods.get(1).uid()), 1),
                        null)))
                .isEqualTo(Outcome.DONE);

        var gone = new EvictionPrecondition(selector, Set.of(pods.get(0).uid()), 1);
        assertThat(perform(new Action.Evict(pods.get(1), gone, null)).result()).isEqualTo(Result.STALE);
        assertThat(perform(new Action.DeletePod(pods.get(1), gone, null)).result())
                .isEqualTo(Result.STALE);
        assertThat(all(Kind.POD, Pod.class)).contains(pods.get(1));
    }

    @Test
    void onlyACurrentWatchSparesAReleasedPodsEvictionItsRead() {
        sandbox.given(cluster().nodes(1).with(deployment("cart")));
        // The watch still shows a sibling that has gone, so only an eviction with no read succeeds.
        Pod gone = Models.snapshot(cluster().nodes(1).with(deployment("cart")))
                .all(Kind.POD, Pod.class)
                .get(0);
        var precondition = new EvictionPrecondition(Selector.parse("app=cart"), Set.of(gone.uid()), 1);
        Pod pod = pod();
        Pod released = pod.withMeta(new PodRelease(pod.revision(), "test", Instant.now())
                .applyTo(pod.meta(), all(Kind.DEPLOYMENT, Workload.class).get(0)));
        BiFunction<Pod, Duration, Result> evict = (target, age) -> {
            var watched = new WatchedPods();
            watched.accept(new Signal.Listed(Kind.POD, List.of(gone), 1));
            watched.answered(in(age.negated()), 1);
            return outcomeOf(new Writer(connection, new DeletionWaiter(), watched)
                            .perform(new Action.Evict(target, precondition, null)))
                    .result();
        };

        assertThat(evict.apply(released, Duration.ofSeconds(2))).isEqualTo(Result.STALE);
        assertThat(evict.apply(pod, Duration.ofMinutes(-1))).isEqualTo(Result.STALE);
        assertThat(evict.apply(released, Duration.ofMinutes(-1))).isEqualTo(Result.DONE);
    }

    @Test
    void whereListsAreSlowTheWatchWillDoOnlyOnceItHasShownAChangeToAnotherPod() {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(2)));
        List<Pod> pods = all(Kind.POD, Pod.class);
        Pod sibling = pods.get(1);
        var precondition = new EvictionPrecondition(Selector.parse("app=cart"), Set.of(sibling.uid()), 1);
        assertThat(sandbox.kubectl("annotate", "pod", sibling.name(), "-n", sibling.namespace(), "changed=yes")
                        .exitCode())
                .isZero();
        long changed = all(Kind.POD, Pod.class).stream()
                .mapToLong(pod -> pod.meta().version())
                .max()
                .orElseThrow();
        var watched = new WatchedPods();
        var reads = new SiblingReads(connection, watched, Duration.ofSeconds(2));

        watched.accept(new Signal.Listed(Kind.POD, List.copyOf(pods), changed - 1));
        assertThat(reads.isShownByWatch(pods.get(0), precondition)).isFalse();

        watched.accept(new Signal.Listed(Kind.POD, List.copyOf(pods), Long.MAX_VALUE));
        await().until(() -> reads.isShownByWatch(pods.get(0), precondition));
    }

    private static Moment in(Duration time) {
        Moment now = Moment.now();
        return new Moment(now.nanos() + time.toNanos(), now.millis() + time.toMillis());
    }

    private static Outcome outcomeOf(List<Signal> told) {
        return ((Signal.Finished) told.get(told.size() - 1)).outcome();
    }

    @Test
    void twoEvictionsThatCountOnEachOthersPodDoNotBothSucceed() throws Exception {
        sandbox.given(
                cluster().nodes(1).with(deployment("db").replicas(2).recreate().stopsIn(Duration.ofMinutes(1))));
        List<Pod> pods = all(Kind.POD, Pod.class);
        try (var webhook = new StubServer()) {
            webhook.answers = verdict("\"allowed\": false");
            admitThrough(webhook, "Validating", "pods/eviction", "CREATE");
            awaitRefusalOf(() -> new Action.Evict(pods.get(0), null, null));
            // The first eviction has read its witness, and waits in admission while the second runs its course.
            var second = new AtomicReference<Outcome>();
            var isFirst = new AtomicBoolean(true);
            webhook.answers = request -> {
                if (isFirst.getAndSet(false)) {
                    second.set(evictCountingOn(all(Kind.POD, Pod.class).get(1), pods.get(0)));
                }
                return verdict("\"allowed\": true").apply(request);
            };

            Outcome first = evictCountingOn(pods.get(0), pods.get(1));

            assertThat(List.of(first.result(), second.get().result())).containsExactly(Result.STALE, Result.DONE);
        }
        assertThat(all(Kind.POD, Pod.class))
                .anyMatch(pod -> pod.uid().equals(pods.get(0).uid()) && pod.serving())
                .noneMatch(pod -> pod.meta().annotations().containsKey(Annotations.WITNESS));
    }

    private Outcome evictCountingOn(Pod pod, Pod sibling) {
        var precondition =
                new EvictionPrecondition(Selector.EVERYTHING, Set.of(sibling.uid()), 1, Set.of(sibling.uid()));
        return outcomeOf(new Writer(connection).perform(new Action.Evict(pod, precondition, null)));
    }

    @Test
    void aPodIsReleasedAndHandedBack() {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(1)));
        writer.cordon(node(), true);
        Pod pod = pod();

        assertThat(perform(release(pod))).isEqualTo(Outcome.DONE);
        assertThat(((Pod) changed()).released()).isTrue();
        Pod released = (Pod) changed();
        assertThat(released.meta().owners()).containsExactly(released.meta().controller());
        assertThat(released.controlledBy(Kind.DEPLOYMENT)).isTrue();

        assertThat(perform(new Action.HandBack(released, PodRelease.of(released).undo(released.meta()))))
                .isEqualTo(Outcome.DONE);
        assertThat(changed().labels()).isEqualTo(pod.labels());
        await().until(() -> pod.meta().owners().equals(pod().meta().owners())
                && all(Kind.POD, Pod.class).size() == 1);
    }

    @Test
    void aReleaseThatAdmissionWouldUndoOrDenyIsNotMade() throws Exception {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(1)));
        Pod pod = pod();
        String restore = "[{\"op\": \"add\", \"path\": \"/metadata/labels/pod-template-hash\", \"value\": \"%s\"}]"
                .formatted(pod.labels().get(Labels.TEMPLATE_HASH));
        try (var webhook = new StubServer()) {
            webhook.answers = verdict("\"allowed\": true, \"patchType\": \"JSONPatch\", \"patch\": \"%s\""
                    .formatted(Base64.getEncoder().encodeToString(restore.getBytes(StandardCharsets.UTF_8))));
            admitThrough(webhook, "Mutating", "pods", "UPDATE");
            awaitRefusalOf(() -> release(pod));
            assertThat(perform(release(pod)).detail()).contains("admission undoes");

            webhook.answers = verdict("\"allowed\": false");
            assertThat(perform(release(pod)).result()).isEqualTo(Result.REFUSED);
        }
        assertThat(pod()).isEqualTo(pod);
    }

    @Test
    void aServerDryRunChangesNothing() {
        sandbox.given(cluster().nodes(1).with(deployment("cart").replicas(1)));
        Pod pod = pod();
        writer = new Writer(connection, true);

        assertThat(List.of(
                        writer.cordon(node(), true),
                        evict(pod),
                        perform(release(pod)),
                        perform(new Action.DeletePod(pod, null, null)),
                        perform(new Action.DeleteNode(node()))))
                .containsOnly(Outcome.DONE);

        assertThat(pod()).isEqualTo(pod);
        assertThat(node().cordoned()).isFalse();
    }

    @Test
    void aNodeIsEditedAndDeletedOnlyAsItWasSeen() throws IOException {
        sandbox.given(cluster().nodes(1));
        Node seen = node();
        label(seen);

        assertThat(perform(new Action.EditNode(seen, seen.withCordon(true))).result())
                .isEqualTo(Result.STALE);
        Node current = (Node) changed();
        assertThat(perform(new Action.EditNode(current, current.withCordon(true))))
                .isEqualTo(Outcome.DONE);
        assertThat(((Node) changed()).cordoned()).isTrue();
        assertThat(writer.cordon(seen, false)).isEqualTo(Outcome.DONE);

        Node namesake = seen.withMeta(ObjectMeta.of("", seen.name(), "earlier", Instant.EPOCH));
        assertThat(perform(new Action.DeleteNode(namesake))).isEqualTo(Outcome.DONE);
        assertThat(signals).contains(removed(namesake));
        assertThat(node().cordoned()).isFalse();

        for (int time = 0; time < 2; time++) {
            assertThat(perform(new Action.DeleteNode(seen))).isEqualTo(Outcome.DONE);
            assertThat(signals).contains(removed(seen));
        }
    }

    @Test
    void statusIsSavedOnlyOnTheUpgradeAsItWasSeen() {
        var upgrades = new Upgrades(connection);
        upgrades.install();
        upgrades.install();
        Upgrade created = upgrades.create(UpgradeSpec.DEFAULT);
        UpgradeStatus halted = UpgradeStatus.NONE.withPhase(UpgradeStatus.Phase.HALTED, HaltReason.FAILURE, "a reason");

        assertThat(perform(new Action.SaveProgress(created, halted))).isEqualTo(Outcome.DONE);
        assertThat(perform(new Action.SaveProgress(created, UpgradeStatus.NONE)).result())
                .isEqualTo(Result.STALE);

        UpgradeSpec other = created.spec();
        other = Models.specOf(
                other.target(),
                other.scope(),
                other.rollingUpdate(),
                new UpgradeSpec.Timeouts(
                        Duration.ofMinutes(1), Duration.ofMinutes(2), Duration.ofMinutes(3), Duration.ofHours(1)),
                List.of());
        Upgrade replaced = upgrades.replaceSpec(created, other);
        assertThat(replaced.spec()).isEqualTo(other);
        assertThat(replaced.status()).isEqualTo(halted);

        connection.delete(ApiPaths.of(created), Reply.JSON.createObjectNode());
        assertThat(perform(new Action.SaveProgress(replaced, halted)).result()).isEqualTo(Result.STALE);
        assertThat(signals).contains(removed(created));
    }

    @Test
    void theFirstUpgradeOfANewCrdIsNotCreatedWhileTheServerWouldHoldIt() {
        String crd = ApiPaths.CRDS + "/" + ApiPaths.UPGRADE_CRD;
        connection.delete(crd, Reply.JSON.createObjectNode());
        await().until(() -> connection.get(crd).code() == 404
                && connection.get(ApiPaths.collection(Kind.UPGRADE, "")).code() == 404);
        var upgrades = new Upgrades(connection);

        Instant heldUntil = upgrades.install();
        Upgrade created = upgrades.create(UpgradeSpec.DEFAULT, heldUntil);

        Instant established = connection
                .get(crd)
                .json()
                .at("/status/conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asText().equals("Established"))
                .map(condition ->
                        Instant.parse(condition.path("lastTransitionTime").asText()))
                .findFirst()
                .orElseThrow();
        assertThat(heldUntil).isAfterOrEqualTo(established.plusSeconds(2));
        assertThat(created.meta().created()).isAfterOrEqualTo(heldUntil);
        assertThat(upgrades.install()).isNull();
    }
}
