package dev.replank.cli.render;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.CreationWatermark;
import dev.replank.api.HaltReason;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cli.InProcess;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Version;
import dev.replank.engine.Action;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.ShellCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ProgressPrinterTest {
    private static final Ref CART = Ref.of(Kind.DEPLOYMENT, "shop", "cart");
    private static final Version OLD = Version.parse("1.33.4");
    private static final Node NODE = new Node(
            ObjectMeta.of("", "node-1", "n1", Instant.EPOCH),
            false,
            List.of(),
            null,
            OLD,
            "",
            Node.Readiness.READY,
            List.of());
    private static final Pod POD = new Pod(
            ObjectMeta.of("shop", "cart-1", "p1", Instant.EPOCH),
            "node-1",
            null,
            new PodStatus(PodStatus.Phase.RUNNING, true, Instant.EPOCH, false, 0, ""));

    private volatile Instant now = Instant.EPOCH;
    private final InstantSource time = () -> now;
    private final StringWriter text = new StringWriter();
    private final ProgressPrinter printer =
            new ProgressPrinter(new PrintWriter(text)::println, time.withZone(ZoneOffset.UTC), false);

    @AfterEach
    void close() {
        printer.close();
    }

    @Test
    void verboseShowsTheWholeTraceOfADefect() {
        var defect = new RunEvent.Defect(new IllegalStateException("outer", new ArithmeticException("inner")));
        InProcess.replank("--verbose", "drain", "--help");
        printer.accept(defect);
        String verbose = text.toString();
        InProcess.replank("drain", "--help");
        printer.accept(defect);

        assertThat(verbose)
                .containsSubsequence(
                        "IllegalStateException: outer",
                        "at dev.replank.cli.render.ProgressPrinterTest",
                        "at org.junit",
                        "Caused by: java.lang.ArithmeticException: inner");
        assertThat(text).hasToString(verbose);
    }

    @Test
    void aWaitShowsOnceItHasLastedThenOnANewReasonThenEachMinute() {
        waitFor("2 more pods");
        at(4);
        assertThat(lines()).isEmpty();
        at(5);
        at(6);
        waitFor("1 more pod");
        at(6);
        at(65);
        at(66);
        printer.accept(new RunEvent.Waiting(List.of()));
        at(200);

        assertThat(lines())
                .containsExactly(
                        "00:00:05 Deployment shop/cart: waiting for 2 more pods (5s, limit 10m)",
                        "00:00:06 Deployment shop/cart: waiting for 1 more pod (6s, limit 10m)",
                        "00:01:06 Deployment shop/cart: waiting for 1 more pod (1m6s, limit 10m)");
    }

    @Test
    void aCrowdOfWaitsIsCutShort() {
        printer.accept(new RunEvent.Waiting(IntStream.range(0, 100)
                .mapToObj(i -> new Wait(
                        Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("c" + i)), "", CART, "a pod", Wait.UNLIMITED))
                .toList()));
        at(5);

        assertThat(lines()).hasSize(6).last().isEqualTo("00:00:05 and 95 more waits");
    }

    @Test
    void twoGatesInARowFindTheControlPlaneReadyOnce() {
        Outcome ready = Outcome.of(new Outcome.ServerVersion(OLD));
        printer.accept(new RunEvent.Ended(new Action.Examine("before", null, true), ready));
        printer.accept(new RunEvent.Ended(new Action.Examine("health", null, true), ready));
        done(new Action.EditNode(NODE, NODE.withCordon(true)));
        printer.accept(new RunEvent.Ended(new Action.Examine("after", null, true), ready));

        assertThat(lines())
                .hasSize(3)
                .filteredOn(line -> line.endsWith("ready at v1.33.4"))
                .hasSize(2);
    }

    @Test
    void aCordonIsNewsAndATaintIsNot() {
        done(new Action.EditNode(NODE, NODE.withTaints(List.of(Taint.OUTDATED))));
        done(new Action.EditNode(NODE, NODE.withCordon(true)));
        done(new Action.EditNode(NODE.withCordon(true), NODE));

        assertThat(lines()).containsExactly("00:00:00 Node node-1: cordoned", "00:00:00 Node node-1: uncordoned");
    }

    @Test
    void aStaleWriteIsSilentAndARefusalIsNotRepeated() {
        var evict = new Action.Evict(POD, null, null);
        printer.accept(new RunEvent.Ended(evict, new Outcome(Outcome.Result.STALE, "changed")));
        printer.accept(new RunEvent.Ended(evict, new Outcome(Outcome.Result.REFUSED, "\033[2Jno")));
        printer.accept(new RunEvent.Ended(evict, new Outcome(Outcome.Result.REFUSED, "\033[2Jno")));
        done(evict);

        assertThat(lines())
                .containsExactly(
                        "00:00:00 Cannot evict Pod shop/cart-1 for now: no",
                        "00:00:00 Pod shop/cart-1: evicted from node-1");
    }

    @Test
    void aNodeUpgradeHasABeginningAndAnEndButNoLineForEachStep() {
        var machine = new NodeUpgrade.Machine("node-1", "n1", "workers", "", OLD, "");
        var nodeUpgrade =
                NodeUpgrade.begin(1, machine, NodeUpgrade.Procedure.ADD_FIRST, CreationWatermark.NONE, List.of());
        var joining = nodeUpgrade
                .at(nodeUpgrade.procedure(), NodeUpgrade.Step.JOINING)
                .replacedBy("node-9", true);
        save(List.of(), List.of(nodeUpgrade));
        save(List.of(nodeUpgrade), List.of(joining));
        save(List.of(joining), List.of());

        assertThat(lines())
                .containsExactly(
                        "00:00:00 Node node-1: node upgrade 1 began, at v1.33.4",
                        "00:00:00 Node node-1: node upgrade 1 ended; its replacement is node-9");
    }

    @Test
    void aHaltNamesTheCauseTheWayOutAndWhatIsLeft() {
        var finding = Finding.blocker(FindingCode.NO_ROOM, CART, "It requests 3 CPU.", "Add a node.");
        var wait = new Wait(
                Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("cart")),
                "node-1",
                CART,
                "room",
                Duration.ofMinutes(15),
                finding);
        var halt = new Halt(HaltReason.TIMEOUT, "out of time\n\033[31mdetail", List.of(wait, wait));

        HaltReport.print(new PrintWriter(text), RunResult.DONE, ShellCommand.of("unused"));
        HaltReport.print(
                new PrintWriter(text),
                new RunResult(halt, List.of(POD)),
                ShellCommand.of("replank", "drain", "node-1"));

        assertThat(lines())
                .containsExactly(
                        "Halted: out of time",
                        "  detail",
                        "  Deployment shop/cart: waited for room (limit 15m)",
                        "Blocked: Deployment shop/cart (no-room).",
                        "  It requests 3 CPU.",
                        "  Add a node.",
                        "Left released, with no ReplicaSet in charge: 1 pod.",
                        "  Pod shop/cart-1 on node-1",
                        "  To settle this, run: replank drain node-1");
    }

    private void save(List<NodeUpgrade> before, List<NodeUpgrade> after) {
        var upgrade =
                new Upgrade(ObjectMeta.of("", "u", "u1", Instant.EPOCH), null, UpgradeStatus.NONE.withTurns(before));
        done(new Action.SaveProgress(upgrade, UpgradeStatus.NONE.withTurns(after)));
    }

    private void done(Action action) {
        printer.accept(new RunEvent.Ended(action, Outcome.DONE));
    }

    private void waitFor(String reason) {
        printer.accept(new RunEvent.Waiting(List.of(new Wait(
                Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("cart")), "node-1", CART, reason, Duration.ofMinutes(10)))));
    }

    private void at(int second) {
        now = Instant.ofEpochSecond(second);
        printer.showWaits();
    }

    private List<String> lines() {
        return text.toString().lines().toList();
    }

    @Test
    void theCauseOfATimeoutIsSaidOnce() {
        var wait = new Wait(
                Timer.ofRun(Timer.Purpose.DRAIN, CART), "node-1", CART, "cart to be ready", Duration.ofMinutes(10));
        var halt = new Halt(HaltReason.TIMEOUT, "waited 10m for cart to be ready", List.of(wait));

        printer.accept(new RunEvent.Stopping(halt));
        HaltReport.print(new PrintWriter(text), new RunResult(halt, List.of()), ShellCommand.of("unused"));

        assertThat(lines())
                .containsExactly(
                        "00:00:00 Stopping: tidying up first. The cause follows.",
                        "Halted: waited 10m for cart to be ready");
    }
}
