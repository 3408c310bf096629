package dev.replank.cli;

import static dev.replank.cli.InProcess.replank;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.journal.Entry;
import dev.replank.journal.FormatOne;
import dev.replank.journal.Journal;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.report.Report;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.text.Durations;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.SimulationJournal;
import dev.replank.upgrade.providers.ProviderReport;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportCommandTest {
    @TempDir
    Path folder;

    @Test
    void tellsOfAHaltAndAResumeDaysLaterOnOneAxis() throws IOException {
        String html = report(FormatOne.lines()).stdout();

        assertThat(words(html))
                .contains(
                        "Complete 3 requests failed. 1 workload had no ready pod for a time.",
                        "Time 5m 2m",
                        "StatefulSet shop/db down for 5s 8s",
                        "unready from the start",
                        "Pod shop/db-0 deleted from node-1",
                        "the blocker single-replica was accepted",
                        "Halted: a probe failed",
                        "3d later",
                        "3d between runs",
                        "unreachable for 5s",
                        "removing 1m 50%")
                .doesNotContain("left released");
        // Each run took a minute, so each has half of the axis, less the break.
        assertThat(html).containsPattern("class=\"removing\" x=\"598.0\"[^>]* width=\"352.0\"");
    }

    @Test
    void callsNoRunCompleteThatHaltedOrWasKilled() throws IOException {
        assertThat(words(report(FormatOne.lines().subList(0, 19)).stdout()))
                .contains(
                        "Halted Cause: a probe failed",
                        "Under way: Node node-1, draining.",
                        "Pod shop/db-0 was evicted.",
                        "left draining",
                        "Pod shop/cart-1 left released")
                .doesNotContain("Complete");
        var cut = new ArrayList<>(FormatOne.lines().subList(0, 21));
        cut.add("{\"type\":\"ste");
        assertThat(words(report(cut).stdout()))
                .contains("Unfinished The journal stops", "Left out: 1 line")
                .doesNotContain("Complete");
    }

    @Test
    void refusesWhatItCannotReadOrWrite() throws IOException {
        assertRefused(report(List.of("{\"type\":\"run\",\"format\":2}")), "Use a newer replank");
        assertRefused(report(List.of("hello", "[]", "{\"type\":\"run\",\"at\":1}")), "is not a journal");
        assertRefused(replank("report", "no-such-upgrade"), "neither a file nor an upgrade");
        String journal = Files.write(folder.resolve("copy"), FormatOne.lines()).toString();
        assertRefused(replank("report", journal, "-o", journal), "overwrite its own journal");
        assertRefused(
                replank("report", journal, "-o", folder.resolve("no/r.html").toString()), "there is no folder");
        assertRefused(
                replank("plan", "--to", "1.34", "--from", journal, "--report", folder.toString()), "it is a folder");
    }

    @Test
    void aSimulationsJournalAgreesWithItsForecast() {
        var view = Models.snapshot(cluster()
                .nodes(4)
                .with(
                        deployment("cart").replicas(3).minAvailable(2),
                        statefulSet("db").replicas(1)));
        var source = new Preflight(view, Models.CONTROL_PLANE, Models.NOW, null);
        var record = new SimulationJournal(SimulationListener.NOBODY);
        Plan plan = source.forReview(Models.surge("single-replica"), ProviderReport.of(Capabilities.ASSUMED), record);
        Journal journal = record.journal(plan, source);

        assertThat(plan.forecast())
                .isEqualTo(source.forReview(
                                Models.surge("single-replica"),
                                ProviderReport.of(Capabilities.ASSUMED),
                                SimulationListener.NOBODY)
                        .forecast());
        assertThat(journal.entries())
                .filteredOn(Entry.Moved.class::isInstance)
                .hasSize(plan.forecast().moves());
        assertThat(plan.forecast().downtime()).hasSize(1);
        assertThat(words(Report.of(journal)))
                .contains(
                        "This is a simulation",
                        "4 nodes done",
                        "1 extra node at most",
                        "minAvailable: 2",
                        "lowest 3 of 3",
                        "lowest 0 of 1 down for "
                                + Durations.format(plan.forecast()
                                        .downtime()
                                        .values()
                                        .iterator()
                                        .next()));
    }

    @Test
    void planDrawsABlockedSimulationAndKeepsItsExitCode() throws IOException {
        Path dump = Files.writeString(folder.resolve("dump.yaml"), """
                apiVersion: v1
                kind: Node
                metadata: {name: node-1}
                status:
                  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
                  conditions: [{type: Ready, status: "True"}]
                  nodeInfo: {kubeletVersion: v1.33.4}
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: debug, namespace: shop}
                spec: {nodeName: node-1, containers: [{name: main}]}
                status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
                """);
        Path html = folder.resolve("plan.html");

        assertThat(replank("plan", "--to", "1.34", "--from", dump.toString(), "--report", html.toString())
                        .exitCode())
                .isEqualTo(3);
        assertThat(words(Files.readString(html))).contains("Simulation: Blocked", "no-controller (blocker)", "node-1");
        assertThat(replank("plan", "--to", "1.33", "--from", dump.toString(), "--report", html.toString())
                        .exitCode())
                .isZero();
        assertThat(words(Files.readString(html))).contains("Simulation: Up to date");
    }

    private static void assertRefused(Result result, String cause) {
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr()).contains(cause);
    }

    private Result report(List<String> lines) throws IOException {
        return replank("report", Files.write(folder.resolve("run.jsonl"), lines).toString(), "-o", "-");
    }

    private static String words(String html) {
        return html.replaceAll("(<[^>]*>)+", " ");
    }

    @Test
    void aFormatGivenAsTheFileGetsAHint() throws IOException {
        Path journal = Files.write(folder.resolve("run.jsonl"), FormatOne.lines());
        // The name is relative, so it takes a process with a folder of its own.
        Process report = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                                .collect(Collectors.joining(File.pathSeparator)),
                        Main.class.getName(),
                        "report",
                        journal.toString(),
                        "-o",
                        "json")
                .directory(folder.toFile())
                .start();

        assertThat(report.getErrorStream())
                .asString(StandardCharsets.UTF_8)
                .contains("\"json\" holds HTML", "status -o json");
        assertThat(folder.resolve("json")).content().contains("<html");
    }
}
