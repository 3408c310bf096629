package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.cluster.Annotations;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.Subprocess.Result;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code plan} makes of {@code --older-than} and {@code --if-reboot-required}, from a dump of 1 March 2020. */
class PatchingPlanTest {

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --older-than 30d                                     | ancient garbled
        --older-than 30d --strategy in-place                 | ancient garbled
        --older-than 30d --max-surge 0                       | ancient garbled
        --older-than 30d --platform kubeadm --reboot         | ancient garbled
        --older-than 5d                                      | ancient garbled patched
        --older-than 30d --to 1.34                           | ancient garbled behind
        --older-than 30d -l kubernetes.io/hostname=ancient   | ancient
        --older-than 400d                                    | ''
        --if-reboot-required --platform kubeadm              | ancient garbled patched behind fresh
        """)
    void takesTheNodesThatAreDueAsOfTheDump(String flags, String taken) throws IOException {
        Result plan = plan(flags + " -o json");

        assertThat(plan.exitCode()).as(plan.stdout() + plan.stderr()).isZero();
        List<String> order = new ArrayList<>();
        new ObjectMapper()
                .readTree(plan.stdout())
                .path("order")
                .findValues("nodes")
                .forEach(names -> names.forEach(name -> order.add(name.asText())));
        assertThat(order)
                .as(plan.stdout())
                .containsExactlyInAnyOrder(taken.isEmpty() ? new String[0] : taken.split(" ", -1));
    }

    @Test
    void saysWhatItCouldNotAskAndShowsOnlyAReboot() throws IOException {
        assertThat(plan("--if-reboot-required --platform kubeadm --commands").stdout())
                .contains("not-checked", "were not asked", "systemctl reboot")
                .doesNotContain("apt-get");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --older-than 0                                      | give --replace-all
        --older-than 30                                     | is not a duration
        --older-than 30d --platform kubeadm                 | Add --reboot
        --older-than 30d --strategy platform                | cannot honour --older-than
        --older-than 30d --drainer kubectl                  | --older-than
        --if-reboot-required --strategy platform            | cannot honour --if-reboot-required
        --if-reboot-required --platform eks                 | only --platform kubeadm and --hooks can
        --if-reboot-required --hooks examples/hooks         | reboot-required is missing
        """)
    void refusesWhatItCannotDo(String flags, String cause) throws IOException {
        Result plan = plan(flags);

        assertThat(plan.exitCode()).isEqualTo(2);
        assertThat(plan.stderr()).contains(cause);
    }

    private static String node(String name, String version, String created, @Nullable String patched) {
        var node = MachineSpec.machine(name).version(version).readyNode();
        node.getMetadata().setCreationTimestamp(created + "T00:00:00Z");
        node.getMetadata().setAnnotations(patched == null ? Map.of() : Map.of(Annotations.PATCHED, patched));
        return new KubernetesSerialization().asJson(node);
    }

    private Result plan(String flags) throws IOException {
        String pod = """
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "done", "namespace": "default"},
         "spec": {"containers": [{"name": "main"}]}, "status": {"phase": "Succeeded"}}""";
        String items = String.join(
                ",",
                pod,
                node("ancient", "v1.34.3", "2020-01-01", null),
                node("garbled", "v1.34.3", "2020-01-01", "yesterday"),
                node("patched", "v1.34.3", "2020-01-01", "2020-02-20T00:00:00Z"),
                node("behind", "v1.33.4", "2020-02-28", null),
                node("fresh", "v1.34.3", "2020-03-01", null));
        Path dump = Files.writeString(
                folder.resolve("dump.json"),
                "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [" + items + "]}");
        var out = new StringWriter();
        var err = new StringWriter();
        String[] line = Stream.concat(Stream.of("plan", "--from", dump.toString()), Stream.of(flags.split(" ", -1)))
                .toArray(String[]::new);
        int exitCode = Main.run(new PrintWriter(out), new PrintWriter(err), line);
        return new Result(exitCode, out.toString(), err.toString());
    }

    @ParameterizedTest
    @CsvSource({"--platform karpenter, true", "--platform kubeadm, false"})
    void withNoTargetItNamesEveryWayToChooseNodes(String flags, boolean drifted) throws IOException {
        String error = plan(flags).stderr();

        assertThat(error).contains("nothing to upgrade to", "--to", "--replace-all", "--older-than", "spec.olderThan");
        assertThat(error.contains("--drifted")).isEqualTo(drifted);
    }
}
