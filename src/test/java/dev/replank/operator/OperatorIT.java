package dev.replank.operator;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.cli.Main;
import dev.replank.kube.Relay;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.moves.Admission;
import dev.replank.released.ReleasedMetrics;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.User;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.dsl.FieldValidateable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Operators in this JVM, on the sandbox. */
class OperatorIT {
    private static final String UPGRADES = "/apis/replank.dev/v1alpha1/upgrades";

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    final List<Replica> replicas = new ArrayList<>();
    Connection api;

    @BeforeEach
    void connect() {
        api = Connection.open(sandbox.kubeconfig(), null);
    }

    @AfterEach
    void stop() throws Exception {
        for (Replica replica : replicas) {
            replica.stop();
        }
        api.close();
    }

    @Test
    void inAPodItWaitsForAnApiServerThatDoesNotAnswerYet() throws Exception {
        try (var relay = new Relay(sandbox)) {
            relay.cut();
            String[] words = {
                "operator", "--platform=none", "--bind=127.0.0.1", "--port=0", "--kubeconfig=" + relay.kubeconfig()
            };
            assertThat(sandbox.replank(words).stderr())
                    .contains("cannot be reached")
                    .doesNotContain("Trying again");

            Subprocess pod = sandbox.start(
                    Subprocess.replank(sandbox.home(), words),
                    Map.of("POD_NAMESPACE", "replank", "POD_NAME", "replank-0"));
            pod.awaitLine("Trying again: The API server");
            relay.mend();

            assertThat(pod.awaitLine("Serving /healthz").sigterm().awaitExit().exitCode())
                    .isZero();
        }
    }

    @Test
    void refusesQueuesAndHaltsUntilItIsToldOtherwise() throws Exception {
        sandbox.given(cluster().nodes(1).with(barePod("lone")));
        Replica operator = new Replica();
        apply("a-garbled", "{'to': '1.34', 'maxSurge': 0, 'maxUnavailable': 0}");
        apply("b-first", "{}");
        apply("c-second", "{'to': '1.34'}");
        awaitBlocked("a-garbled", "Unreadable", "both 0");
        awaitBlocked("b-first", "Invalid", "nothing to upgrade to");
        awaitBlocked("c-second", "Queued", "Upgrade b-first");

        edit("b-first", "{'to': '1.34', 'probe': ['http://me:hunter2@127.0.0.1:1/']}");
        awaitBlocked("b-first", "Invalid", "user name or password");
        edit("b-first", "{'probe': null}");
        awaitBlocked("b-first", "Findings", "add \"no-controller:default/lone\" to spec.accept");
        await().until(() -> operator.metrics().contains("replank_leader 0"));
        assertThat(user.resume().stderr()).contains("must pass a plan first");
        assertThat(sandbox.hooks().calls()).isEmpty();
        assertThat(user.leftovers()).isEmpty();
        assertThat(operator.metrics())
                .contains("replank_upgrade_blocked{upgrade=\"b-first\"} 1", "replank_runs_total 0");

        sandbox.hooks().refuse("add-node", "out of stock");
        edit("b-first", "{'accept': ['no-controller:default/lone']}");
        awaitPhase("b-first", "Halted");
        assertThat(edit("b-first", "{'to': '1.35'}").json().path("message").asText())
                .contains("cannot change");
        // Unlike the first, this one has no requeue delay to wait out, and sees only what the resource says.
        Replica fresh = new Replica();
        await().during(Duration.ofSeconds(1)).until(() -> !fresh.log.toString().contains("Resuming"));
        fresh.stop();
        assertThat(operator.metrics())
                .contains(
                        "replank_runs_total 1",
                        "replank_halts_total 1",
                        "replank_leader 0",
                        "replank_upgrade_phase{upgrade=\"b-first\",phase=\"halted\"} 1");
        ReleasedMetrics.assertOperatorServes(operator.metrics());

        sandbox.hooks().allow("add-node");
        String status = user.run("status").stdout();
        assertThat(status).contains("Its last driver was operator ");
        String printed = status.lines()
                .filter(line -> line.startsWith("To carry on: "))
                .findFirst()
                .orElseThrow();
        for (String command : printed.split(" && ", -1)) {
            assertThat(sandbox.kubectl(command.replaceAll(".*?kubectl | --kubeconfig .*|'", "")
                                    .split(" ", -1))
                            .exitCode())
                    .isZero();
        }
        awaitPhase("c-second", "Complete");
        assertThat(status("b-first").at("/conditions").findValuesAsText("reason"))
                .containsExactly("Complete");
        assertThat(user.versions()).containsExactly("v1.34.3");
        assertThat(operator.log.toString()).doesNotContain("hunter2").contains("No backup");
        assertThat(operator.log.toString().lines()).allMatch(line -> line.matches("\\d\\d:\\d\\d:\\d\\d .*"));
    }

    @Test
    void theMonthlyExampleWaitsForItsWindowAndBehindLastMonths() throws Exception {
        sandbox.given(cluster().nodes(1));
        new Upgrades(api).install();
        var client = sandbox.client();
        try (var example = Files.newInputStream(Path.of("examples/monthly-patching.yaml"))) {
            client.load(example)
                    .items()
                    .forEach(item -> client.resource(item)
                            .fieldValidation(FieldValidateable.Validation.STRICT)
                            .serverSideApply());
        }
        JsonNode review = api.post(
                        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                        json(
                                "{'spec': {'user': 'system:serviceaccount:replank-patching:monthly-patching',"
                                        + " 'resourceAttributes': {'group': 'replank.dev', 'resource': 'upgrades', 'verb': 'create'}}}"))
                .json();
        assertThat(review.at("/status/allowed").asBoolean())
                .as(review.toString())
                .isTrue();

        // No container runs on the sandbox, so the test sends what the Job's kubectl would, for two months.
        JsonNode request = new YAMLMapper()
                .readTree(client.configMaps()
                        .inNamespace("replank-patching")
                        .withName("monthly-patching")
                        .get()
                        .getData()
                        .get("upgrade.yaml"));
        String closed =
                LocalDate.now(ZoneOffset.UTC).plusDays(3).format(DateTimeFormatter.ofPattern("EEE", Locale.ENGLISH))
                        + " 02:00-06:00 UTC";
        List<String> names = new ArrayList<>();
        for (int month = 0; month < 2; month++) {
            JsonNode created =
                    api.post(UPGRADES + "?fieldValidation=Strict", request).require("create the example's Upgrade");
            names.add(created.at("/metadata/name").asText());
            Instant made =
                    Instant.parse(created.at("/metadata/creationTimestamp").asText());
            await().until(() -> api.serverTime().isAfter(made));
        }
        edit(names.get(0), "{'olderThan': '1s', 'canary': '0s', 'window': '" + closed + "'}")
                .require("edit");
        edit(names.get(1), "{'window': null}").require("edit");
        new Replica();
        awaitBlocked(names.get(0), "OutsideWindow", "waits for the window");
        awaitBlocked(names.get(1), "Queued", names.get(0));
        assertThat(sandbox.hooks().calls()).isEmpty();

        edit(names.get(0), "{'window': null}");
        awaitPhase(names.get(1), "Complete");
        assertThat(status(names.get(0)).path("phase").asText()).isEqualTo("Complete");
        assertThat(sandbox.hooks().calls("remove-node")).hasSize(1);
    }

    @Test
    void aReplicaThatStopsHandsOverAndTheCommandLineFinishes() throws Exception {
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").minAvailable(1).on("node-1"),
                        deployment("web").on("node-2")));
        var observer = sandbox.observeWithoutTraffic();
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));
        Replica first = new Replica();
        apply("up", "{'to': '1.34'}");
        await().until(() -> first.metrics().contains("replank_pods_released_total 1"));
        Replica second = new Replica();
        assertThat(first.metrics()).contains("replank_leader 1");
        assertThat(second.metrics()).contains("replank_leader 0");
        assertThat(user.run("status").stdout()).containsPattern("Driven by operator .*, which is alive");

        edit("up", "{'paused': true}");
        sandbox.setTimings(Timings.QUICK);
        assertThat(first.stop()).isZero();
        assertThat(first.log.toString()).contains("handed back", "its operator stopped, and the next one carries on");
        awaitPhase("up", "Paused");
        assertThat(second.log.toString()).contains("Resuming Upgrade up");
        assertThat(status("up").path("turnsStarted").asInt()).isEqualTo(1);

        await().until(() -> second.metrics().contains("replank_leader 0"));
        var resumed = user.resume();
        assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
        assertThat(user.leftovers()).isEmpty();
        assertThat(observer.finish().unavailableSeconds()).isZero();
    }

    @Test
    void anUpgradeThatIsBeingDeletedIsGivenUpAndWhatItLeftIsNamed() throws Exception {
        givenAPodWhoseReplacementNeverStarts();
        Replica first = new Replica();
        apply("up", "{'to': '1.34'}");
        api.patch(UPGRADES + "/up", Connection.Patch.MERGE, json("{'metadata': {'finalizers': ['test.dev/hold']}}"));
        awaitReleased("cart");
        String added = status("up").at("/turns/0/successor/name").asText();
        assertThat(sandbox.machines().names()).contains(added);

        api.delete(UPGRADES + "/up", json("{}"));
        awaitReleased();
        await().until(() -> first.metrics().contains("replank_leader 0"));
        first.stop();
        sandbox.setTimings(Timings.QUICK);
        Replica second = new Replica();
        apply("next", "{}");

        awaitBlocked("next", "Invalid", "nothing to upgrade to");
        for (Replica replica : List.of(first, second)) {
            assertThat(replica.log.toString()).contains("Upgrade up was deleted before it finished", added);
        }
        assertThat(second.metrics()).contains("replank_runs_total 0");
        api.delete(UPGRADES + "/next", json("{}"));
        assertThat(user.resume().stdout()).contains("No upgrade is unfinished");
        assertThat(sandbox.machines().names()).containsExactlyInAnyOrder("node-1", added);
    }

    @Test
    void settlesPodsWhileTheSpecIsUnreadableAndOutlivesTheCrd() throws Exception {
        givenAPodWhoseReplacementNeverStarts();
        Replica operator = new Replica();
        apply("up", "{'to': '1.34'}");
        awaitReleased("cart");

        assertThat(edit("up", "{'window': 'soon'}").succeeded()).isTrue();
        awaitBlocked("up", "Unreadable", "soon");
        awaitReleased();
        edit("up", "{'window': null}");
        awaitReleased("cart");

        api.delete("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/upgrades.replank.dev", json("{}"));
        awaitReleased();
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(operator.log.toString())
                        .contains("Upgrade up was deleted before it finished")
                        .containsSubsequence("upgrades.replank.dev has been deleted", "Watching Upgrades"));
        apply("again", "{}");
        awaitBlocked("again", "Invalid", "nothing to upgrade to");
    }

    @Test
    @Tag("long")
    void settlesOverduePodsAndThoseOfAnUpgradeThatItCannotCarryOn() throws Exception {
        givenAPodWhoseReplacementNeverStarts(
                deployment("late").on("spare"), deployment("timely").on("spare"));
        Path gate = Files.writeString(sandbox.hooks().folder().resolve("before-drain"), "#!/bin/sh\n");
        assertThat(gate.toFile().setExecutable(true)).isTrue();
        try (Subprocess laptop = user.startUpgrade("--to", "1.34")) {
            awaitReleased("cart");
            laptop.sigkill();
        }
        user.dropLease();
        Files.delete(gate);
        releaseForADrain("late", "2020-01-01T00:00:00Z");
        releaseForADrain("timely", "2120-01-01T00:00:00Z");

        Replica operator = new Replica();

        awaitReleased("timely");
        assertThat(operator.log.toString()).contains("(Invalid)", "began with the hook before-drain");
        assertThat(operator.metrics()).contains("replank_runs_total 0");
    }

    @Test
    @Tag("long")
    void takesAFinishedManifestBackByASecondOneInAClosedWindow() throws Exception {
        sandbox.given(cluster().nodes(1));
        new Replica();
        apply("january", "{'to': '1.34'}");
        awaitPhase("january", "Complete");
        String closed =
                LocalDate.now(ZoneOffset.UTC).plusDays(3).format(DateTimeFormatter.ofPattern("EEE", Locale.ENGLISH))
                        + " 02:00-06:00 UTC";

        apply("undo", "{'rollbackOf': 'january', 'to': '1.33', 'window': '" + closed + "'}");
        awaitBlocked("undo", "Findings", "must be those of Upgrade january");
        edit("undo", "{'to': '1.34'}");

        awaitPhase("undo", "RolledBack");
        assertThat(user.versions()).containsExactly("v1.33.4");
        assertThat(user.leftovers()).isEmpty();
        assertThat(status("january").path("phase").asText()).isEqualTo("Complete");
    }

    @Test
    @Tag("long")
    void countsAnOverduePodThatItCannotSettle() throws Exception {
        givenAPodWhoseReplacementNeverStarts();
        String[] probe = {"label", "pods", "-l", "app=cart", "tried=yes", "--dry-run=server"};
        releaseForADrain("cart", "2020-01-01T00:00:00Z");
        Admission admission = new Admission(sandbox);
        admission.refuse("UPDATE", "pods", "true", probe);
        try {
            Replica operator = new Replica();
            await().untilAsserted(() -> assertThat(operator.metrics()).contains("replank_pods_overdue 1"));
            operator.stop();
        } finally {
            admission.lift(probe);
        }
        Replica operator = new Replica();
        await().until(() -> operator.log.toString().contains("Settled 1 released pod"));
        assertThat(operator.metrics()).contains("replank_pods_overdue 0");
    }

    private void givenAPodWhoseReplacementNeverStarts(WorkloadBuilder... others) {
        var cluster = cluster().nodes(1).with(deployment("cart").on("node-1"));
        if (others.length > 0) {
            cluster.node(machine("spare").version("v1.34.3")).with(others);
        }
        sandbox.given(cluster);
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));
    }

    /** In the first release's format, which leaves the pod with no controller. */
    private void releaseForADrain(String app, String deadline) throws IOException {
        ObjectMeta pod = sandbox.pods(app).get(0).getMetadata();
        String patch = "{'metadata': {'labels': {'pod-template-hash': null}, 'annotations': {'replank.dev/release':"
                + " 'v1 hash=%s actor=drain/spare deadline=%s'}, 'ownerReferences': [{'apiVersion': 'apps/v1',"
                + " 'kind': 'Deployment', 'name': '%s', 'uid': '%s'}]}}";
        String owner = api.get("/apis/apps/v1/namespaces/default/deployments/" + app)
                .json()
                .at("/metadata/uid")
                .asText();
        api.patch(
                        "/api/v1/namespaces/default/pods/" + pod.getName(),
                        Connection.Patch.MERGE,
                        json(patch.formatted(pod.getLabels().get("pod-template-hash"), deadline, app, owner)))
                .require("release " + app);
    }

    private void awaitReleased(String... apps) {
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(user.leftovers())
                        .as(logs())
                        .filteredOn(mark -> mark.endsWith("/release"))
                        .map(mark -> mark.substring(0, mark.indexOf('-')))
                        .containsExactly(apps));
    }

    private void apply(String name, String spec) throws IOException {
        assertThat(api.post(
                                UPGRADES,
                                json("{'apiVersion': 'replank.dev/v1alpha1', 'kind': 'Upgrade', 'metadata': {'name': '"
                                        + name + "'}, 'spec': " + spec + "}"))
                        .code())
                .isEqualTo(201);
    }

    private Reply edit(String name, String spec) throws IOException {
        return api.patch(UPGRADES + "/" + name, Connection.Patch.MERGE, json("{'spec': " + spec + "}"));
    }

    private static JsonNode json(String text) throws IOException {
        return new ObjectMapper().readTree(text.replace('\'', '"'));
    }

    private JsonNode status(String name) {
        return api.get(UPGRADES + "/" + name).json().path("status");
    }

    private void awaitBlocked(String name, String reason, String message) {
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(status(name).path("conditions"))
                        .as(logs())
                        .anySatisfy(condition -> {
                            assertThat(condition.path("reason").asText()).isEqualTo(reason);
                            assertThat(condition.path("message").asText()).contains(message);
                        }));
    }

    private void awaitPhase(String name, String phase) {
        await().atMost(Duration.ofSeconds(40))
                .untilAsserted(() -> assertThat(status(name).path("phase").asText())
                        .as(logs())
                        .isEqualTo(phase));
    }

    private String logs() {
        return replicas.stream().map(replica -> replica.log.toString()).collect(Collectors.joining("\n"));
    }

    private final class Replica {
        final StringWriter log = new StringWriter();
        final HttpClient http = HttpClient.newHttpClient();
        final FutureTask<Integer> exit = new FutureTask<>(() -> Main.run(
                new PrintWriter(log),
                new PrintWriter(log),
                "operator",
                "--port",
                "0",
                "--bind",
                "127.0.0.1",
                "--hooks",
                sandbox.hooksFolder(),
                "--kubeconfig",
                sandbox.kubeconfig().toString()));
        final Thread thread = new Thread(exit);

        Replica() throws Exception {
            replicas.add(this);
            thread.start();
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(log.toString()).contains("Watching Upgrades"));
            await().until(() -> get("/readyz").statusCode() == 200);
            assertThat(get("/healthz").statusCode()).isEqualTo(200);
        }

        String metrics() throws Exception {
            return get("/metrics").body();
        }

        HttpResponse<String> get(String path) throws Exception {
            Matcher address = Pattern.compile("127\\.0\\.0\\.1:\\d+").matcher(log.toString());
            assertThat(address.find()).isTrue();
            return http.send(
                    HttpRequest.newBuilder(URI.create("http://" + address.group() + path))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
        }

        int stop() throws Exception {
            thread.interrupt();
            return exit.get(1, TimeUnit.MINUTES);
        }
    }
}
