package dev.replank.provider.kubeadm;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.api.Capability;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.kube.codec.SpecJson;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.Sessions;
import dev.replank.provider.support.Ssh;
import dev.replank.sandbox.ManagedControlPlane;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.SshServer;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kubeadm platform, through a real OpenSSH server and on the sandbox's real control plane. */
class KubeadmIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    private SshServer server;
    private StandIns machines;

    @AfterEach
    void stopServer() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void upgradesThreeControlPlaneNodesAndThenTheWorkersThroughAFailureAndAResume() throws IOException {
        sandbox.controlPlane().switchTo(TestSandbox.programs(Sandbox.OLD_VERSION));
        var cluster = cluster().node(machine("worker-apt")).node(machine("worker-dnf"));
        for (String name : List.of("cp-1", "cp-2", "cp-3")) {
            cluster.node(machine(name)
                    .pool("masters")
                    .label(Labels.CONTROL_PLANE, "")
                    .taint(Labels.CONTROL_PLANE, "", "NoSchedule"));
        }
        sandbox.given(cluster.with(deployment("cart").minAvailable(1)));
        ManagedControlPlane.offer(
                sandbox.controlPlane(), sandbox.hooks(), TestSandbox.programs(Sandbox.VERSION), Duration.ZERO);
        serve("cp-1", "cp-2", "cp-3", "worker-apt", "worker-dnf");
        Path gates = Files.createDirectory(sandbox.home().resolve("gates"));
        Path gate = Files.writeString(
                gates.resolve("after-drain"),
                "#!/bin/sh\necho \"$REPLANK_NODE drained\" >>'" + sandbox.home() + "/journal'\n");
        assertThat(gate.toFile().setExecutable(true)).isTrue();
        machines.failOnce();
        var observer = sandbox.observeWithoutTraffic();

        Result halted = run("upgrade", "--to", "1.34", "--hooks", gates.toString(), "--no-backup");

        assertThat(halted.exitCode()).as(halted.stdout() + halted.stderr()).isEqualTo(1);
        assertThat(halted.stderr()).contains("etcd is slow", "/var/lib/replank/log");
        assertThat(user.versions()).filteredOn("v1.34.3"::equals).hasSize(2);
        assertThat(user.cordoned()).isEmpty();
        assertThat(machines.journal()).noneMatch(line -> line.startsWith("worker"));

        String printed = halted.stderr()
                .lines()
                .filter(line -> line.startsWith("To carry on: replank "))
                .findFirst()
                .orElseThrow();
        Result resumed =
                user.run((printed.replaceAll("To carry on: replank | --kubeconfig .*", "") + " --yes").split(" ", -1));

        assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
        assertThat(observer.finish().unavailableSeconds()).isZero();
        assertThat(sandbox.client().getKubernetesVersion().getGitVersion()).isEqualTo("v1.34.3");
        assertThat(user.versions()).hasSize(5).containsOnly("v1.34.3");
        assertThat(sandbox.machines().interruptions()).isEmpty();
        assertThat(user.leftovers()).isEmpty();
        List<String> visited = new ArrayList<>();
        for (String line : machines.journal()) {
            String node = line.substring(0, line.indexOf(' '));
            if (visited.isEmpty() || !visited.get(visited.size() - 1).equals(node)) {
                visited.add(node);
            }
        }
        assertThat(visited).as("one node at a time").hasSize(5);
        assertThat(visited.subList(0, 3)).containsExactlyInAnyOrder("cp-1", "cp-2", "cp-3");
        assertThat(machines.journal())
                .filteredOn(line -> line.contains("upgrade apply"))
                .hasSize(1);
        assertThat(machines.journal(visited.get(0)))
                .containsExactly(
                        "apt-get update",
                        "apt-get install kubeadm=1.34.*",
                        "apt-mark hold kubeadm",
                        "kubeadm version -o short",
                        "apt-get download kubelet=1.34.3-* kubectl=1.34.3-*",
                        "kubeadm upgrade plan v1.34.3",
                        "kubeadm upgrade apply v1.34.3 --yes",
                        "drained",
                        "apt-get update",
                        "kubeadm version -o short",
                        "apt-get install kubelet=1.34.3-* kubectl=1.34.3-*",
                        "apt-mark hold kubelet kubectl",
                        "systemctl daemon-reload",
                        "systemctl restart kubelet");
        assertThat(machines.journal(visited.get(2)))
                .containsSubsequence(
                        "apt-get install kubeadm=1.34.3-*", "kubeadm upgrade node", "kubeadm upgrade node", "drained");
        assertThat(machines.journal("worker-dnf"))
                .containsExactly(
                        "dnf install kubeadm-1.34.3-*",
                        "dnf download kubelet-1.34.3-* kubectl-1.34.3-*",
                        "kubeadm upgrade node",
                        "drained",
                        "dnf install kubelet-1.34.3-* kubectl-1.34.3-*",
                        "systemctl daemon-reload",
                        "systemctl restart kubelet");
    }

    @Test
    void looksAtEveryNodeFirstAndRollsBackAndRebootsWithoutKubeadm() throws IOException {
        sandbox.given(cluster().nodes(2));
        serve("node-1", "node-2");
        Path disk = server.root("node-2");
        Path away = Files.move(disk, sandbox.home().resolve("away"));

        Result refused = run("upgrade", "--to", "1.34");

        assertThat(refused.exitCode()).isEqualTo(2);
        assertThat(refused.stderr())
                .contains("ssh to node-2", "Nothing was changed")
                .doesNotContain("node-1");
        assertThat(machines.journal()).isEmpty();

        Files.move(away, disk);

        Path key = Files.writeString(disk.resolve("key"), "expired");
        Result expired = run("upgrade", "--to", "1.34");
        assertThat(expired.exitCode()).isEqualTo(3);
        assertThat(expired.stdout() + expired.stderr()).contains("EXPKEYSIG", "v1.34/deb/Release.key");
        assertThat(machines.journal()).isEmpty();
        Files.delete(key);

        machines.failOnce();
        assertThat(run("upgrade", "--to", "1.34").exitCode()).isEqualTo(1);
        assertThat(user.versions()).containsExactlyInAnyOrder("v1.33.4", "v1.34.3");
        int before = machines.journal().size();
        Result back = run("rollback");
        assertThat(back.exitCode()).as(back.stderr()).isZero();
        assertThat(user.versions()).containsOnly("v1.33.4");
        assertThat(machines.journal().stream().skip(before)).isNotEmpty().noneMatch(line -> line.contains("kubeadm"));

        before = machines.journal().size();
        Result rebooted = run("upgrade", "--replace-all", "--reboot");
        assertThat(rebooted.exitCode()).as(rebooted.stderr()).isZero();
        assertThat(machines.journal().stream().skip(before))
                .containsExactlyInAnyOrder("node-1 systemctl reboot", "node-2 systemctl reboot");
    }

    @Test
    @Tag("long")
    void rebootsOnceEachMachineThatAsksThroughAKill() throws IOException {
        List<String> names = List.of("asks-apt", "asks-dnf", "quiet-apt", "quiet-dnf");
        var cluster = cluster();
        names.forEach(name -> cluster.node(machine(name)));
        sandbox.given(cluster.with(deployment("cart").minAvailable(1).on("asks-apt")));
        serve(names.toArray(String[]::new));
        StandIns.write(server.root("asks-apt").resolve("var/run/reboot-required"), "*** System restart required ***\n");
        server.standIn(
                "asks-dnf", "needs-restarting", "echo 'Reboot is required to fully utilize these updates.'; exit 1\n");
        server.standIn("quiet-dnf", "needs-restarting", "echo 'Error: rpmdb open failed' >&2; exit 1\n");

        Result blocked = run("upgrade", "--if-reboot-required");
        assertThat(blocked.exitCode()).as(blocked.stderr()).isEqualTo(3);
        assertThat(blocked.stdout() + blocked.stderr()).contains("reboot-unknown", "quiet-dnf", "rpmdb open failed");
        assertThat(machines.journal()).isEmpty();

        server.standIn("quiet-dnf", "needs-restarting", "echo 'Reboot should not be necessary.'\n");
        machines.before("systemctl", "rm -f var/run/reboot-required\n");
        var observer = sandbox.observeWithoutTraffic();
        try (var killed = sandbox.startReplank(
                "upgrade",
                "--if-reboot-required",
                "--platform",
                "kubeadm",
                "--ssh-config",
                server.config().toString(),
                "--yes")) {
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> !machines.journal().isEmpty());
            killed.sigkill();
        }
        user.dropLease();
        // The resume goes by the answers at the start.
        StandIns.write(server.root("quiet-apt").resolve("var/run/reboot-required"), "");
        Result resumed = run("resume");

        assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
        assertThat(machines.journal())
                .containsExactlyInAnyOrder("asks-apt systemctl reboot", "asks-dnf systemctl reboot");
        assertThat(observer.finish().unavailableSeconds()).isZero();
        assertThat(user.cordoned()).isEmpty();
    }

    @Test
    @Tag("long")
    void takesTheKubeletsOfAFinishedUpgradeBackWithoutKubeadm() throws IOException {
        sandbox.given(cluster().nodes(2));
        serve("node-1", "node-2");
        assertThat(run("upgrade", "--to", "1.34").exitCode()).isZero();
        String name = sandbox.kubectl("get", "upgrades", "-o", "jsonpath={.items[0].metadata.name}")
                .stdout();
        int before = machines.journal().size();
        assertThat(user.rollback(name).stderr()).contains("Give --platform kubeadm");

        Result back = run("rollback", name);

        assertThat(back.exitCode()).as(back.stderr()).isZero();
        assertThat(user.versions()).containsOnly("v1.33.4");
        assertThat(machines.journal().stream().skip(before)).isNotEmpty().noneMatch(line -> line.contains("kubeadm"));
    }

    @Test
    @Tag("long")
    void blocksOnHandEditsUntilTheyAreAcceptedAndPassesFlagsOn() throws IOException {
        sandbox.given(cluster()
                .node(machine("cp-1").label(Labels.CONTROL_PLANE, ""))
                .node(machine("worker-apt"))
                .node(machine("worker-dnf")));
        serve("cp-1", "worker-apt", "worker-dnf");
        Path manifest = server.root("cp-1").resolve(StandIns.MANIFEST_FILE);
        String edited = StandIns.MANIFEST.replace(
                "    - --secure-port", "    - --encryption-provider-config=/hunter2.yaml\n    - --secure-port");
        Files.writeString(manifest, edited);
        Files.writeString(
                manifest.resolveSibling("etcd.yaml"),
                "spec: {containers: [{name: etcd, command: [etcd, --quota-backend-bytes=8589934592]}]}");
        Files.writeString(
                server.root("worker-apt").resolve(StandIns.KUBELET_FILE), StandIns.KUBELET + "maxPods: 250\n");
        String upgrade = "upgrade --to 1.34 --no-backup --accept only-control-plane";

        Result blocked = run(upgrade.split(" ", -1));

        assertThat(Files.readString(manifest)).isEqualTo(edited);
        assertThat(blocked.exitCode()).as(blocked.stdout() + blocked.stderr()).isEqualTo(3);
        assertThat(blocked.stdout() + blocked.stderr())
                .contains("hand-edits", "--encryption-provider-config", "--quota-backend-bytes", "maxPods")
                .doesNotContain("hunter2", "--secure-port");
        assertThat(machines.journal()).isEmpty();

        upgrade += " --accept hand-edits:cp-1 --accept hand-edits:worker-apt --kubeadm-arg --patches=/patches"
                + " --kubeadm-arg=--ignore-preflight-errors=Swap --kubeadm-arg=--force";
        Files.createDirectory(server.root("cp-1").resolve("patches"));
        Files.createDirectory(server.root("worker-apt").resolve("patches"));
        Result refused = run(upgrade.split(" ", -1));
        assertThat(refused.exitCode()).isEqualTo(2);
        assertThat(refused.stderr()).contains("ssh to worker-dnf", "no folder /patches", "Nothing was changed");

        Files.createDirectory(server.root("worker-dnf").resolve("patches"));
        machines.failOnce();
        assertThat(run(upgrade.split(" ", -1)).exitCode()).isEqualTo(1);
        Result unpatched = run("resume");
        assertThat(unpatched.exitCode()).isEqualTo(2);
        assertThat(unpatched.stderr()).contains("began with kubeadm's --patches, which this run lacks");
        assertThat(user.resume().stderr()).contains("began with another platform", "--platform kubeadm");

        Result accepted = run(upgrade.split(" ", -1));
        assertThat(accepted.exitCode())
                .as(accepted.stdout() + accepted.stderr())
                .isZero();
        assertThat(machines.journal())
                .contains("worker-apt kubeadm upgrade node --patches=/patches --ignore-preflight-errors=Swap");
    }

    @Test
    void aRepeatedCallNeitherOverlapsTheLostOneNorRebootsAgain() throws Exception {
        sandbox.given(cluster().nodes(1));
        serve("node-1");
        UpgradeSpec spec = SpecJson.read(
                JsonNodeFactory.instance.objectNode().put("to", "1.34").put("strategy", "in-place"));
        var kubeadm = new KubeadmSession(
                new Ssh(null, server.config(), Ssh.Address.NAME),
                new ProviderContext(
                        null,
                        Invocation.NONE,
                        spec,
                        new ProviderConfig(
                                null,
                                Map.of(),
                                null,
                                ProviderConfig.Cloud.NONE,
                                ProviderConfig.Login.NONE,
                                true,
                                List.of()),
                        Map.of(),
                        List.of(),
                        pool -> true,
                        null,
                        line -> {}));
        Path gate = Files.createFile(server.root("node-1").resolve("gate"));
        try {
            var lost = new FutureTask<>(() -> Sessions.outcomeOf(kubeadm, call(Capability.PREPARE_NODE, 20_000)));
            new Thread(lost).start();
            await().until(() -> machines.journal().contains("node-1 kubeadm upgrade node"));
            lost.cancel(true);

            assertThat(Sessions.outcomeOf(kubeadm, call(Capability.PREPARE_NODE, 900))
                            .detailWithOutput())
                    .contains("still at work");
        } finally {
            Files.delete(gate);
        }
        assertThat(Sessions.outcomeOf(kubeadm, call(Capability.PREPARE_NODE, 20_000)))
                .isEqualTo(Outcome.DONE);
        assertThat(Sessions.outcomeOf(kubeadm, call(Capability.UPGRADE_NODE, 20_000)))
                .isEqualTo(Outcome.DONE);
        assertThat(Sessions.outcomeOf(kubeadm, call(Capability.UPGRADE_NODE, 20_000)))
                .isEqualTo(Outcome.DONE);

        assertThat(machines.journal("node-1"))
                .filteredOn(line -> line.matches("kubeadm.*|went on|systemctl re.*"))
                .containsExactly("kubeadm upgrade node", "went on", "kubeadm upgrade node", "systemctl reboot");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "config=c",
                "patches=p certificate-renewal=false etcd-upgrade=false force print-config allow-experimental-upgrades allow-release-candidate-upgrades"
            })
    void theRealKubeadmKnowsEachCommandAndFlag(String flags) {
        String program = TestSandbox.programs(Sandbox.VERSION).path("kubeadm").toString();
        var args = new KubeadmArgs(
                Stream.of((flags + " kubeconfig=k ignore-preflight-errors=all skip-phases=addon yes").split(" ", -1))
                        .map(flag -> "--" + flag)
                        .toList());
        List<String> used = Stream.concat(
                        Stream.of(NodeScript.beforeDrain(true, false), NodeScript.beforeDrain(false, true))
                                .flatMap(script -> script.shown(Version.parse("1.34"), args).stream()),
                        Stream.of(HandEdits.SCRIPT.replace("$1", args.forDiff())))
                .flatMap(text -> Pattern.compile("(?:^|\\(|; )kubeadm ([^)|\\n]+)")
                        .matcher(text)
                        .results())
                .map(match -> match.group(1))
                .toList();
        assertThat(used).hasSize(5);
        for (String line : used) {
            String command = line.replaceAll(" (-|v\\$).*", "");
            List<String> asking = new ArrayList<>(List.of(program));
            asking.addAll(List.of((command + " --help").split(" ", -1)));
            String help = sandbox.start(asking, Map.of()).awaitExit().stdout();

            assertThat(help)
                    .containsPattern("Usage:\\s+kubeadm " + command
                            + (line.matches(".*(\\$version|diff).*") ? " \\[version]" : " \\[flags]"));
            for (String word : line.split(" ", -1)) {
                if (word.startsWith("-")) {
                    assertThat(help).containsPattern("(?m)^ +(-\\w, )?" + word.replaceFirst("=.*", "") + "[, ]");
                }
            }
            if (line.endsWith("short")) {
                assertThat(help).contains("'short'");
            }
        }
    }

    private static Call call(Capability verb, int millis) {
        return Calls.of(verb, "id", "node-1", "", "", Version.parse("1.34.3"), "", Duration.ofMillis(millis));
    }

    private void serve(String... nodes) throws IOException {
        server = new SshServer(sandbox.home(), List.of(nodes));
        machines = StandIns.of(server, sandbox, List.of(nodes));
    }

    private Result run(String... words) {
        return user.run(Stream.concat(
                        Stream.of(words),
                        Stream.of(
                                "--platform",
                                "kubeadm",
                                "--ssh-config",
                                server.config().toString(),
                                "--yes",
                                "--node-timeout",
                                "30s",
                                "--control-plane-timeout",
                                "60s"))
                .toArray(String[]::new));
    }
}
