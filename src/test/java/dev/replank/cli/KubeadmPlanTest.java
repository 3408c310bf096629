package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.Labels;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.Subprocess.Result;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code plan} says of the kubeadm platform, from a dump and with no ssh. */
class KubeadmPlanTest {
    @TempDir
    Path folder;

    @Test
    void printsTheCommandsNodeByNodeWithOneApply() throws IOException {
        Result plan = plan(
                "--to 1.34 --platform kubeadm --commands --reboot -l kubernetes.io/os=linux --accept only-control-plane"
                        + " --kubeadm-arg --patches=/p --kubeadm-arg=--ignore-preflight-errors=Swap --kubeadm-arg=--force");

        assertThat(plan.exitCode()).as(plan.stdout() + plan.stderr()).isZero();
        assertThat(plan.stdout())
                .contains(
                        "(in-place)",
                        "cannot see hand edits",
                        "kubeadm upgrade plan v$version --ignore-preflight-errors=Swap\n",
                        "--yes --patches=/p --ignore-preflight-errors=Swap --force\n",
                        "kubeadm upgrade node --patches=/p --ignore-preflight-errors=Swap\n")
                .containsOnlyOnce("kubeadm upgrade apply")
                .containsSubsequence(
                        "\ncp:",
                        "kubeadm=1.34.*",
                        "kubeadm upgrade apply",
                        "drains",
                        "systemctl reboot",
                        "\nworker:",
                        "kubeadm=$version-*",
                        "kubeadm upgrade node",
                        "drains",
                        "systemctl reboot")
                .doesNotContain("restart kubelet", "\nwindows:");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --to 1.34 --platform kubeadm                  | only Linux nodes, and so not windows
            --to 1.34 --platform kubeadm --strategy surge | Use --strategy in-place
            --to 1.34.3-rc.1 --platform kubeadm           | only plain releases
            --image ami-1 --platform kubeadm              | packages, not images
            --replace-all --platform kubeadm              | Add --reboot
            --to 1.34 --platform kubeadm --ssh-user a;b   | is not a user name
            --to 1.34 --platform kubadm                   | Use one of: hooks, kubeadm
            --to 1.34 --reboot                            | --reboot is for --platform kubeadm
            --to 1.34 --kubeadm-arg=--force               | --kubeadm-arg is for --platform kubeadm
            --to 1.34 --platform kubeadm --kubeadm-arg=/p | is not one long flag
            --to 1.34 --platform kubeadm --kubeadm-arg=--patches=/p;ls | is not one long flag
            --to 1.34 --platform kubeadm --kubeadm-arg=--dry-run | succeed without upgrading
            --to 1.34 --platform kubeadm --kubeadm-arg=--patches=/p --kubeadm-arg=--config=/c | --patches=/p cannot go with --config
            --to 1.34 --commands                          | Give --platform kubeadm
            """)
    void refusesWhatItCannotDo(String flags, String cause) throws IOException {
        Result plan = plan(flags);

        assertThat(plan.exitCode()).isEqualTo(2);
        assertThat(plan.stderr()).contains(cause);
    }

    private Result plan(String flags) throws IOException {
        var json = new KubernetesSerialization();
        String nodes = Stream.of(
                        MachineSpec.machine("worker"),
                        MachineSpec.machine("cp").pool("masters").label(Labels.CONTROL_PLANE, ""),
                        MachineSpec.machine("windows").label("kubernetes.io/os", "windows"))
                .map(machine -> json.asJson(machine.readyNode()))
                .collect(Collectors.joining(","));
        String pod = """
                {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "done", "namespace": "default"},
                 "spec": {"containers": [{"name": "main"}]}, "status": {"phase": "Succeeded"}}""";
        Path dump = Files.writeString(
                folder.resolve("dump.json"),
                "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [" + nodes + "," + pod + "]}");
        var out = new StringWriter();
        var err = new StringWriter();
        String[] line = Stream.concat(Stream.of("plan", "--from", dump.toString()), Stream.of(flags.split(" ", -1)))
                .toArray(String[]::new);
        return new Result(Main.run(new PrintWriter(out), new PrintWriter(err), line), out.toString(), err.toString());
    }
}
