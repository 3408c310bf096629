package dev.replank.cli.render;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.Capability;
import dev.replank.api.CreationWatermark;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.plan.Models;
import dev.replank.probe.Sample;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class LiveViewTest {
    private static final Version OLD = Version.parse("1.33.4");
    private static final Ref CART = Ref.of(Kind.DEPLOYMENT, "shop", "cart");
    private static final UpgradeSpec SPEC = Models.specOf(
            new UpgradeSpec.Target(Version.parse("1.34"), "", false),
            UpgradeSpec.Scope.ALL,
            new UpgradeSpec.RollingUpdate(Strategy.SURGE, null, null),
            UpgradeSpec.Timeouts.DEFAULT,
            List.of());

    private final Store store = new Store();
    private final List<String> milestones = new ArrayList<>();
    private Instant now = Instant.EPOCH;
    private final RunTracker tracker =
            new RunTracker(store, upgrade(0, List.of()), Duration.ofMinutes(30), () -> now, milestones::add);

    @Test
    void theTimeLeftIsThePlansUntilANodeIsDoneAndThenFollowsTheRun() {
        nodes(4);
        record(1, List.of(nodeUpgrade(1)));
        assertThat(frame(80, 24).get(1)).endsWith("0 of 4 nodes in 0s, about 30m left by the plan");

        now = now.plusSeconds(40);
        store.remove(Ref.node("node-1"), "node-1");
        record(2, List.of(nodeUpgrade(2).at(NodeUpgrade.Procedure.ADD_FIRST, NodeUpgrade.Step.DRAINING)));
        tracker.accept(new RunEvent.Waiting(List.of(new Wait(
                Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("c")),
                "node-2",
                CART,
                "Pod shop/cart-1 to be ready",
                Duration.ofMinutes(10)))));
        now = now.plusSeconds(10);

        assertThat(milestones).containsExactly("node-1 took 40s");
        assertThat(frame(80, 24, probe("http://shop/", "")))
                .containsExactly(
                        "Upgrading to v1.34",
                        "######--------------  1 of 4 nodes in 50s, about 1m50s left",
                        "",
                        "NODE    STEP         FOR  PODS",
                        "node-2  draining     10s     0  moving its pods",
                        "  Waiting (10s of 10m) for Pod shop/cart-1 to be ready",
                        "",
                        "PROBE            SENT  FAILED  LATEST",
                        "http://shop/       90       2  7ms");
    }

    @Test
    void aHundredNodesOfFiveHundredFitAnyTerminalAndTheStuckOneComesFirst() {
        nodes(500);
        record(
                100,
                IntStream.rangeClosed(1, 100)
                        .mapToObj(LiveViewTest::nodeUpgrade)
                        .toList());
        var finding = Finding.blocker(FindingCode.NO_ROOM, CART, "It requests 3 CPU.", "Add a node.");
        tracker.accept(new RunEvent.Waiting(List.of(new Wait(
                Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("c")),
                "node-99",
                CART,
                "room ".repeat(60),
                Wait.UNLIMITED,
                finding))));

        var frame = frame(80, 24);
        assertThat(frame.get(1)).contains("0 of 500 nodes");
        assertThat(frame.get(4)).startsWith("node-99 ");
        assertThat(frame)
                .contains("  Deployment shop/cart: It requests 3 CPU.")
                .last()
                .isEqualTo("and 86 more: 86 adding");
        for (int columns : new int[] {2, 20, 80, 200}) {
            for (int rows = 3; rows < 130; rows += rows < 20 ? 1 : 27) {
                assertThat(frame(columns, rows, probe("http://shop/" + "x".repeat(300), "refused")))
                        .hasSizeLessThan(rows - 1)
                        .allMatch(line -> line.length() < columns);
            }
        }
    }

    @Test
    void textFromTheClusterCannotSteerTheTerminal() {
        String hostile = "a\033[2J\033]0;title\007\r\nb";
        record(
                1,
                List.of(nodeUpgrade(1)
                        .at(NodeUpgrade.Procedure.ADD_FIRST, NodeUpgrade.Step.JOINING)
                        .replacedBy(hostile, true)));
        tracker.accept(new RunEvent.Waiting(
                List.of(new Wait(Timer.ofRun(Timer.Purpose.DRAIN, Ref.node("c")), "", CART, hostile, Wait.UNLIMITED))));
        tracker.accept(new RunEvent.Suspended(hostile));

        assertThat(String.join("|", frame(80, 24, probe(hostile, hostile))))
                .contains("Suspended, changing nothing: a]0;title b", "Waiting (0s) for a]0;title b")
                .doesNotContainPattern("\\p{Cc}");
    }

    @Test
    void theFrameMakesWayForAQuestionAndLeavesOnlyTheNewsBehind() {
        var text = new StringWriter();
        var size = new Screen.Size(80, 24);
        var question = Calls.of(Capability.CONFIRM, "1", "node-1", "", "", OLD, "", Wait.UNLIMITED);
        try (var display =
                new LiveDisplay(new PrintWriter(text), store, upgrade(0, List.of()), null).start(size, () -> size)) {
            await().until(() -> text.toString().contains("Upgrading to v1.34"));
            display.accept(new RunEvent.Began(question));
            assertThat(text.toString()).endsWith("\033[J\r");
            text.getBuffer().setLength(0);
            display.sample(probe("http://shop/", "refused").last());
            display.sample(probe("http://shop/", "").last());
            assertThat(text.toString()).isEmpty();
            display.accept(new RunEvent.Ended(question, Outcome.DONE));
        }
        assertThat(text.toString())
                .containsSubsequence("failing: refused", "answers again, after 1 failed request")
                .endsWith("\033[J\r");
    }

    @Test
    void aDebugLineGoesAboveTheFrameWhichIsThenDrawnAgain() {
        var text = new StringWriter();
        var size = new Screen.Size(80, 24);
        var log = LoggerFactory.getLogger(LiveViewTest.class);
        DebugLog.printTo(line -> text.append("inside the frame"));
        DebugLog.setLevel(DebugLog.LogLevel.DEBUG);
        try {
            try (var unused = new LiveDisplay(new PrintWriter(text), store, upgrade(0, List.of()), null)
                    .start(size, () -> size)) {
                await().until(() -> text.toString().contains("Upgrading to v1.34"));
                log.debug("during the run");
                await().until(() -> text.toString().contains("during the run"));
            }
            log.debug("after the run");
        } finally {
            DebugLog.setLevel(DebugLog.LogLevel.INFO);
        }

        assertThat(text.toString())
                .doesNotContain("inside the frame")
                .containsSubsequence("Upgrading to", "\033[J\033[A", "debug during the run\r\n", "Upgrading to")
                .endsWith("debug after the run\n");
    }

    @Test
    void aWriterThatIsNotStderrGetsLinesInWhichBlueGreenReplacesNothing() {
        var text = new StringWriter();
        var blueGreen = new Upgrade(
                upgrade(0, List.of()).meta(),
                SPEC.withRollingUpdate(new UpgradeSpec.RollingUpdate(Strategy.BLUE_GREEN, null, null)),
                UpgradeStatus.NONE);
        var copy = NodeUpgrade.begin(
                        1, nodeUpgrade(1).old(), NodeUpgrade.Procedure.COPY, CreationWatermark.NONE, List.of())
                .replacedBy("node-9", true);
        try (var display = RunDisplay.open(new PrintWriter(text), store, blueGreen, null)) {
            display.accept(new RunEvent.Began(
                    Calls.of(Capability.ADD_NODE, "1", "node-1", "green", "", OLD, "", Wait.UNLIMITED)));
            display.accept(new RunEvent.Ended(
                    new Action.SaveProgress(upgrade(1, List.of(copy)), UpgradeStatus.NONE), Outcome.DONE));
        }
        assertThat(text.toString().lines().map(line -> line.substring(9)))
                .containsExactly(
                        "Node node-1: adding a replacement machine at v1.33.4 to pool green",
                        "Node node-1: node upgrade 1 ended; node-9 was added to green to replace node-1");
    }

    private List<String> frame(int columns, int rows, Frame.Probed... probes) {
        return new Frame(new Screen.Size(columns, rows), now, false, false).lines(tracker.state(), List.of(probes));
    }

    private void nodes(int count) {
        for (int i = 1; i <= count; i++) {
            store.put(new Node(
                    ObjectMeta.of("", "node-" + i, "node-" + i, Instant.EPOCH),
                    false,
                    List.of(),
                    Resources.NONE,
                    OLD,
                    "",
                    Node.Readiness.READY,
                    List.of()));
        }
    }

    private void record(int started, List<NodeUpgrade> open) {
        tracker.accept(new RunEvent.Changed(null, upgrade(started, open)));
    }

    private static Upgrade upgrade(int started, List<NodeUpgrade> open) {
        return new Upgrade(
                ObjectMeta.of("", "u", "u1", Instant.EPOCH),
                SPEC,
                new UpgradeStatus(
                        UpgradeStatus.Phase.PENDING,
                        null,
                        "",
                        null,
                        UpgradeStatus.Stage.NONE,
                        open,
                        started,
                        false,
                        List.of()));
    }

    private static NodeUpgrade nodeUpgrade(int number) {
        return NodeUpgrade.begin(
                number,
                new NodeUpgrade.Machine("node-" + number, "", "green", "", OLD, ""),
                NodeUpgrade.Procedure.ADD_FIRST,
                CreationWatermark.NONE,
                List.of());
    }

    private static Frame.Probed probe(String url, String failure) {
        return new Frame.Probed(90, 2, new Sample(url, Instant.EPOCH, Duration.ofMillis(7), failure, ""));
    }

    @Test
    void aClosedWindowHasNoEstimateAndNoLimit() {
        nodes(4);
        record(0, List.of());
        tracker.accept(new RunEvent.Waiting(List.of(new Wait(
                Timer.ofRun(Timer.Purpose.WINDOW, CART),
                "",
                CART,
                "the window, which opens in 38h",
                Duration.ofDays(15)))));

        assertThat(String.join("\n", frame(80, 24)))
                .contains("Waiting (0s) for the window, which opens in 38h")
                .doesNotContain("left", "360h");
    }
}
