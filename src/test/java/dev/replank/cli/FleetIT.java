package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.InstrumentedSandbox;
import dev.replank.sandbox.Programs;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import io.fabric8.kubernetes.api.model.ConfigBuilder;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three real control planes behind one kubeconfig, with one folder of hooks for all. */
@Tag("long")
class FleetIT {
    static final String STAGING = "staging";
    static final String EU = "arn:aws:eks:eu-west-1:111122223333:cluster/prod-eu";
    static final String US = "arn:aws:eks:us-east-1:111122223333:cluster/prod-us";
    static final String FLEET = "staging,*/prod-*";

    @RegisterExtension
    final TestSandbox staging = new TestSandbox();

    InstrumentedSandbox eu;
    InstrumentedSandbox us;
    Path kubeconfig;
    Path hooks;

    @BeforeEach
    void startTwoMoreClusters() throws IOException {
        Programs programs = TestSandbox.programs(Sandbox.VERSION);
        var starting = CompletableFuture.supplyAsync(() -> new InstrumentedSandbox(programs, Timings.QUICK));
        try {
            eu = new InstrumentedSandbox(programs, Timings.QUICK);
        } finally {
            us = starting.join();
        }
        ClusterBuilder shop = cluster().nodes(1).with(deployment("cart").in("shop"));
        staging.given(shop);
        for (InstrumentedSandbox each : List.of(eu, us)) {
            shop.machines().forEach(each.machines()::addRunning);
            each.awaitReady();
            each.apply(shop.workloads().get(0).objects());
            each.awaitReady();
        }
        writeKubeconfig();
        writeHooks();
    }

    @AfterEach
    void stopThem() {
        Stream.of(eu, us).filter(Objects::nonNull).forEach(Sandbox::close);
    }

    @Test
    void aFleetIsUpgradedInOrderAndCarriesOnWhereItStopped() throws IOException {
        List<List<String>> original = nodes();
        addDatabase(eu, "db");
        readingCommandsGiveOneRowEach();

        Result blocked = upgrade(FLEET).awaitExit();
        assertEnds(blocked, 3, "no cluster was changed");
        assertThat(row(blocked, STAGING)).contains("ready");
        assertThat(row(blocked, EU)).contains("blocked", "Deployment shop/db (single-replica)");
        assertThat(row(blocked, US)).contains("ready");
        assertEnds(upgrade("staging,gone").awaitExit(), 1, "gone cannot start");
        Result twice = upgrade("staging,alias").awaitExit();
        assertEnds(twice, 2, "alias cannot start");
        assertThat(row(twice, "alias")).contains("same cluster as context staging");
        assertThat(nodes()).isEqualTo(original);
        assertThat(staging.home().resolve("calls")).doesNotExist();
        assertThat(staging.kubectl("get", "upgrades", "-o", "name").stdout()).isEmpty();

        remove(eu, "db");
        eu.hooks().refuse("add-node", "no capacity");
        Result halted = upgrade(FLEET).awaitExit();
        assertEnds(halted, 1, "Stopped at context " + EU);
        assertThat(Stream.of(STAGING, EU, US)
                        .map(context -> row(halted, context).split(" +", -1)[1]))
                .containsExactly("done", "halted", "not-started");
        assertThat(halted.stderr().lines().filter(line -> line.startsWith("To ")))
                .isNotEmpty()
                .allSatisfy(line -> assertThat(line).contains("--context " + EU, "--hooks-use-context"));
        List<List<String>> halfway = nodes();
        assertThat(halfway.get(0)).doesNotContainAnyElementsOf(original.get(0));
        assertThat(halfway.get(2)).isEqualTo(original.get(2));
        assertThat(us.hooks().calls()).isEmpty();
        Result status = read("status", "--contexts", FLEET);
        assertThat(row(status, EU)).contains("halted");
        assertThat(status.stdout()).containsPattern("replank resume .*--hooks-use-context");

        eu.hooks().allow("add-node");
        Result finished = upgrade(FLEET).awaitExit();
        assertEnds(finished, 0, "Resuming");
        assertThat(row(finished, STAGING)).contains("done", "in the run that this one carries on");
        List<List<String>> after = nodes();
        assertThat(after.get(0)).isEqualTo(halfway.get(0));
        assertThat(after)
                .allSatisfy(uids -> assertThat(uids)
                        .hasSize(1)
                        .doesNotContainAnyElementsOf(
                                original.stream().flatMap(List::stream).toList()));
        assertThat(Files.readAllLines(staging.home().resolve("calls")).stream().distinct())
                .containsExactly(STAGING + " staging", EU + " eu", US + " us");
        assertThat(staging.home().resolve("arn_aws_eks_us-east-1_111122223333_cluster_prod-us.html"))
                .content()
                .contains("prod-us");

        aNewRunStopsAtAStalePlanAndAtCtrlC(after);
    }

    private void readingCommandsGiveOneRowEach() throws IOException {
        Result check = read("check", "--contexts", "gone," + FLEET);
        assertThat(check.exitCode()).isEqualTo(1);
        assertThat(check.stdout().lines().skip(1).map(line -> line.split(" +", -1)[1]))
                .containsExactly("unreachable", "healthy", "healthy", "healthy");

        Result plan = read("plan", "--replace-all", "--contexts", FLEET);
        assertThat(plan.exitCode()).isEqualTo(3);
        assertThat(plan.stdout())
                .contains("== Context " + EU, "--accept single-replica:shop/db")
                .doesNotContain("== Context staging");

        Result json = read("plan", "--replace-all", "--contexts", FLEET + ",gone", "-o", "json");
        assertThat(json.exitCode()).isEqualTo(1);
        JsonNode entries = new ObjectMapper().readTree(json.stdout()).get("contexts");
        assertThat(entries).extracting(entry -> entry.get("exitCode").asInt()).containsExactly(0, 3, 0, 1);
        assertThat(((ObjectNode) entries.get(1)).<JsonNode>without(List.of("context", "exitCode")))
                .isEqualTo(new ObjectMapper()
                        .readTree(read("plan", "--replace-all", "--context", EU, "-o", "json")
                                .stdout()));
        assertThat(entries.get(3).get("error").asText()).contains("gone");
    }

    private void aNewRunStopsAtAStalePlanAndAtCtrlC(List<List<String>> before) throws IOException {
        // The flags accept this harm, but the plan that was shown did not have it.
        AtomicBoolean added = new AtomicBoolean();
        staging.hooks().beforeReply(call -> {
            if (!added.getAndSet(true)) {
                addDatabase(eu, "ledger");
            }
        });
        Result stale = upgrade(FLEET, "-o", "json").awaitExit();
        assertEnds(stale, 3, "New: Deployment shop/ledger");
        assertThat(stale.stderr()).contains("Again: Upgrade");
        List<JsonNode> events = new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(stale.stdout())
                .readAll();
        assertThat(events)
                .filteredOn(event -> event.get("event").asText().equals("result"))
                .extracting(event -> event.path("context").asText("") + " " + event.get("exitCode"))
                .containsExactly("staging 0", EU + " 3", " 3");
        assertThat(events.get(events.size() - 1).get("contexts").findValuesAsText("status"))
                .containsExactly("done", "blocked", "not-started");
        List<List<String>> afterStaging = nodes();
        assertThat(afterStaging.get(0)).isNotEqualTo(before.get(0));
        assertThat(afterStaging.subList(1, 3)).isEqualTo(before.subList(1, 3));

        // No Upgrade is unfinished now, and staging is still known to be done.
        int callsToUs = us.hooks().calls().size();
        eu.setTimings(Timings.QUICK.withBoot(Duration.ofMinutes(5)));
        int callsToEu = eu.hooks().calls().size();
        Subprocess run = upgrade(FLEET).awaitLine("1 of 2");
        await().atMost(Duration.ofMinutes(1)).until(() -> eu.hooks().calls().size() > callsToEu);
        Result second = upgrade(FLEET).awaitExit();
        assertEnds(second, 3, "no cluster was changed");
        assertThat(row(second, EU)).contains("is upgrading it now");
        assertEnds(run.sigint().awaitExit(), 1, "Stopped at context " + EU);
        assertThat(nodes().get(0)).isEqualTo(afterStaging.get(0));
        assertThat(us.hooks().calls()).hasSize(callsToUs);
    }

    private Subprocess upgrade(String contexts, String... more) {
        return staging.startReplank(Stream.concat(
                        Stream.of(
                                "upgrade",
                                "--kubeconfig",
                                kubeconfig.toString(),
                                "--contexts",
                                contexts,
                                "--replace-all",
                                "--yes",
                                "--hooks",
                                hooks.toString(),
                                "--lb-wait=0s",
                                "--accept=single-replica:shop/ledger",
                                "--report={context}.html"),
                        Stream.of(more))
                .toArray(String[]::new));
    }

    private Result read(String... words) {
        return InProcess.replank(Stream.concat(Stream.of(words), Stream.of("--kubeconfig", kubeconfig.toString()))
                .toArray(String[]::new));
    }

    /** The context's line in the last table. */
    private static String row(Result result, String context) {
        return result.stdout()
                .lines()
                .filter(line -> line.startsWith(context + " "))
                .reduce((first, second) -> second)
                .orElseThrow(() -> new AssertionError(result));
    }

    private static void assertEnds(Result result, int exitCode, String words) {
        System.out.println(result.stdout() + result.stderr());
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isEqualTo(exitCode);
        assertThat(result.stderr()).contains(words);
    }

    private List<List<String>> nodes() {
        return Stream.of(staging.client(), eu.client(), us.client())
                .map(client -> client.nodes().list().getItems().stream()
                        .map(node -> node.getMetadata().getUid())
                        .toList())
                .toList();
    }

    private static void addDatabase(Sandbox cluster, String name) {
        cluster.apply(deployment(name).in("shop").recreate().objects());
        cluster.awaitReady();
    }

    private static void remove(Sandbox cluster, String name) {
        cluster.client().apps().deployments().inNamespace("shop").withName(name).delete();
        await().until(() -> cluster.client()
                .pods()
                .inNamespace("shop")
                .withLabel("app", name)
                .list()
                .getItems()
                .isEmpty());
    }

    /** Its current context is the last to be upgraded, so a hook that went by it would act on the wrong cluster. */
    private void writeKubeconfig() throws IOException {
        var config = new ConfigBuilder().withApiVersion("v1").withKind("Config").withCurrentContext(US);
        Map<String, Path> sources =
                Map.of("staging", staging.kubeconfig(), "eu", eu.kubeconfig(), "us", us.kubeconfig());
        sources.forEach((name, file) -> {
            var source = KubeConfigUtils.parseConfig(file.toFile());
            config.addNewCluster()
                    .withName(name)
                    .withCluster(source.getClusters().get(0).getCluster())
                    .endCluster();
            config.addNewUser()
                    .withName(name)
                    .withUser(source.getUsers().get(0).getUser())
                    .endUser();
        });
        try (var closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            config.addNewCluster()
                    .withName("gone")
                    .withNewCluster()
                    .withServer("https://127.0.0.1:" + closed.getLocalPort())
                    .endCluster()
                    .endCluster();
        }
        config.addNewUser().withName("gone").endUser();
        Map.of(STAGING, "staging", "alias", "staging", EU, "eu", US, "us", "gone", "gone")
                .forEach((context, name) -> config.addNewContext()
                        .withName(context)
                        .withNewContext()
                        .withCluster(name)
                        .withUser(name)
                        .endContext()
                        .endContext());
        kubeconfig = Files.writeString(
                staging.home().resolve("fleet.json"), new ObjectMapper().writeValueAsString(config.build()));
    }

    /** Each hook asks a bare kubectl which cluster it is on, and hands over to that cluster's own hook. */
    private void writeHooks() throws IOException {
        hooks = Files.createDirectory(staging.home().resolve("hooks"));
        Files.createSymbolicLink(
                staging.home().resolve("staging"), staging.hooks().folder());
        Files.createSymbolicLink(staging.home().resolve("eu"), eu.hooks().folder());
        Files.createSymbolicLink(staging.home().resolve("us"), us.hooks().folder());
        for (String name : List.of("add-node", "remove-node")) {
            Path hook = Files.writeString(hooks.resolve(name), """
#!/bin/sh
cluster=$('%s' config view --minify -o 'jsonpath={.clusters[0].name}')
echo "$REPLANK_CONTEXT $cluster" >>calls
exec "$(readlink "$cluster")/${0##*/}"
""".formatted(
                            TestSandbox.programs(Sandbox.VERSION).path("kubectl")));
            Files.setPosixFilePermissions(hook, PosixFilePermissions.fromString("rwx------"));
        }
    }
}
