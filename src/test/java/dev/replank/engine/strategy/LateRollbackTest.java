package dev.replank.engine.strategy;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.kube.codec.ObjectReader;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.plan.sim.MoveCounter;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.LateRollback;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rollbacks of upgrades that have finished, on the model. */
class LateRollbackTest {
    private static final Version OLD = Version.parse("v1.33.4");
    private static final Version NEW = Models.CONTROL_PLANE;
    private static final PodStatus CRASHING =
            new PodStatus(PodStatus.Phase.RUNNING, false, null, false, 5, "CrashLoopBackOff");

    /** An error, as the loop outlives a listener's exception. */
    private static final class Crash extends Error {
        private static final long serialVersionUID = 1;
    }

    @ParameterizedTest
    @EnumSource(names = {"SURGE", "IN_PLACE"})
    void takesBackWhatTheUpgradeChangedAndLeavesWhatWasCurrentAndTheRecord(Strategy strategy) {
        Run run = finished(withOneCurrentNode(), UpgradeSpec.defaultFor(strategy));
        UpgradeStatus record = run.upgrade().status();
        UpgradeSpec spec = request(run, "");
        Plan plan = plan(run, spec);
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().order().get("workers")).hasSize(2).doesNotContain("current");
        assertThat(plan.forecast().downtime()).isEmpty();

        run.dayLater("back", spec);
        var counter = new MoveCounter(run.store);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.upgrade().status().phase()).isEqualTo(UpgradeStatus.Phase.ROLLED_BACK);
        assertThat(versions(run)).containsExactlyInAnyOrder(OLD, OLD, NEW);
        assertThat(run.store.view().node("current").kubelet()).isEqualTo(NEW);
        assertThat(counter.downtime()).isEmpty();
        assertThat(run.store.view().nodes()).allMatch(node -> NodeMark.on(node).isEmpty() && !node.cordoned());
        assertThat(LateRollback.doneFor(run.store.view(), "test")).contains(run.upgrade());
        assertThat(stored(run, "test").status()).isEqualTo(record);
    }

    @Test
    void aSurgeOfTheFirstReleaseTellsItsNodesByTheirAge() {
        Run run = finished(withOneCurrentNode(), Models.surge());
        forgetCurrentNodes(run);

        assertThat(plan(run, request(run, "")).blockers()).isEmpty();
        assertThat(chosen(run, "")).hasSize(2).doesNotContain("current");
    }

    @Test
    void anUpgradeInPlaceOfTheFirstReleaseNeedsConsentOnlyIfItLeftNodesOut() {
        Run whole = finished(shop(), Models.inPlace());
        forgetCurrentNodes(whole);
        assertThat(plan(whole, request(whole, "")).blockers()).isEmpty();

        Run partial = finished(withOneCurrentNode(), Models.inPlace());
        forgetCurrentNodes(partial);
        UpgradeSpec spec = request(partial, "");
        assertThat(plan(partial, spec).blockers())
                .singleElement()
                .satisfies(blocker -> assertThat(blocker.message()).contains("2 of 3 nodes"));
        assertThat(plan(partial, spec.withAccept(List.of("downgrade"))).blockers())
                .isEmpty();
    }

    @Test
    void takesAnAutoscalersNodeOnlyIfItMayRunWhatTheUpgradeBrought() {
        Run run = finishedWith(shop(), target(null, "image-2"));
        Node like = run.store.view().nodes().get(0);
        Instant later = run.store.clock().now().plusSeconds(3600);
        Map.of("unknown", "", "same", "image-2", "other", "image-3").forEach((name, image) -> {
            Node twin = like.twin(name, name, later);
            run.store.put(twin.withMeta(twin.meta().withAnnotation(Annotations.IMAGE, image.isEmpty() ? null : image)));
        });
        Node elsewhere = like.twin("elsewhere", "elsewhere", later);
        run.store.put(elsewhere.withMeta(elsewhere.meta().withLabel(MachineSpec.POOL_LABEL, "batch")));

        assertThat(chosen(run, "image-1"))
                .hasSize(4)
                .contains("unknown", "same")
                .doesNotContain("other", "elsewhere");
    }

    @Test
    void needsTheOldImageAndThenAsksForIt() {
        Run run = finishedWith(shop(), target(null, "image-2"));
        assertThat(plan(run, request(run, "")).blockers())
                .singleElement()
                .satisfies(blocker -> assertThat(blocker.message()).contains("--to-image"));

        run.dayLater("back", request(run, "image-1"));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.store.view().nodes()).extracting(Node::image).containsExactly("image-1", "image-1");
    }

    @Test
    void bringsServiceBackThoughEveryPodCrashesUnderItsBudget() {
        Run run = finished(
                cluster()
                        .nodes(3)
                        .with(
                                deployment("web").replicas(3).maxUnavailable(1),
                                deployment("cart").minAvailable(1)),
                Models.surge());
        assertThat(run.podsOf("web").stream().map(Pod::node).distinct()).hasSizeGreaterThan(1);
        run.store.view().all(Kind.POD, Pod.class).forEach(pod -> run.store.put(pod.withStatus(CRASHING)));
        run.withBadImage();
        UpgradeSpec spec = request(run, "");
        assertThat(plan(run, spec).blockers()).isEmpty();

        run.dayLater("back", spec);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(versions(run)).containsExactly(OLD, OLD, OLD);
        assertThat(run.store.view().all(Kind.POD, Pod.class)).hasSize(4).allMatch(Pod::serving);
        assertThat(run.began(Action.DeletePod.class)).isEmpty();
    }

    @Test
    void isBlockedByWhatWouldBlockAnUpgradeAndInheritsNoConsent() {
        var cluster = cluster().nodes(2).with(statefulSet("db"));
        Run run = finished(cluster, Models.surge("single-replica"));

        UpgradeSpec spec = request(run, "");

        assertThat(plan(run, spec).blockers()).extracting(Finding::code).containsExactly(FindingCode.SINGLE_REPLICA);
        assertThat(plan(run, spec.withAccept(List.of("single-replica"))).blockers())
                .isEmpty();
    }

    @Test
    void carriesOnWhereverItIsStopped() {
        int stops = 0;
        for (int nth = 1; stops == nth - 1; nth++) {
            Run run = finished(withOneCurrentNode(), Models.surge());
            run.dayLater("back", request(run, ""));
            var left = new AtomicInteger(nth);
            run.telling(event -> {
                if (event instanceof RunEvent.Began && left.decrementAndGet() == 0) {
                    throw new Crash();
                }
            });
            try {
                run.go();
            } catch (Crash crash) {
                stops++;
            }

            assertThat(run.go()).as("after action %d", nth).isEqualTo(RunResult.DONE);
            assertThat(versions(run)).as("after action %d", nth).containsExactlyInAnyOrder(OLD, OLD, NEW);
        }
        assertThat(stops).isGreaterThan(20);
    }

    @Test
    void isBlockedOnceTheControlPlaneHasLeftTheOldVersionBehind() {
        Run run = finished(shop(), Models.surge());
        UpgradeSpec spec = request(run, "");

        assertThat(LateRollback.objection(run.store.view(), spec, Version.parse("v1.36.0")))
                .isNull();
        assertThat(LateRollback.objection(run.store.view(), spec, Version.parse("v1.37.0"))
                        .code())
                .isEqualTo(FindingCode.VERSION_SKEW);
    }

    @Test
    void leavesTheNodesOfAControlPlaneThatHasMoved() {
        Run run = new Run(Models.stacked(1, 2), Models.inPlace(), OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.UPGRADE_NODE);
        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(chosen(run, "")).containsExactlyInAnyOrder("node-1", "node-2");
    }

    @Test
    void refusesAllButTheLatestAndChangesNothing() {
        Run run = finished(shop(), Models.surge());
        UpgradeSpec stale = request(run, "");
        run.dayLater("second", target(null, "image-2"));
        assertThat(run.go()).isEqualTo(RunResult.DONE);

        run.dayLater("back", stale);

        assertThat(run.go().halt().message()).contains("not the latest", "Upgrade second", "workers ran v1.33.4");
        assertThat(run.began(Action.class)).allMatch(Action.SaveProgress.class::isInstance);
    }

    @Test
    void refusesWhatHasNoWayBack() {
        Run patched = finishedWith(
                shop(), Models.surge().withNodes(new UpgradeSpec.Target(null, "", true), UpgradeSpec.Scope.ALL));
        assertThatThrownBy(() -> request(patched, "")).hasMessageContaining("neither a version nor an image");
        assertThatThrownBy(() -> LateRollback.of(patched.store.view(), "tset")).hasMessageContaining("replank history");

        Run run = finished(shop(), Models.surge());
        UpgradeSpec otherJob = Models.inPlace().withRollbackOf("test");
        assertThat(Models.named(plan(run, otherJob), FindingCode.NO_WAY_BACK)).containsExactly("test");

        Upgrade was = run.upgrade();
        for (Strategy strategy : List.of(Strategy.BLUE_GREEN, Strategy.PLATFORM)) {
            run.store.put(new Upgrade(was.meta(), UpgradeSpec.defaultFor(strategy), was.status()));
            assertThatThrownBy(() -> request(run, ""))
                    .hasMessageContainingAll("cannot take it back", "--accept downgrade");
        }
    }

    private static ClusterBuilder shop() {
        return cluster()
                .nodes(2)
                .with(deployment("web").replicas(2), deployment("cart").minAvailable(1));
    }

    private static ClusterBuilder withOneCurrentNode() {
        return shop().node(MachineSpec.machine("current").version("v1.34.3"));
    }

    private static UpgradeSpec target(Version to, String image) {
        return Models.surge().withNodes(new UpgradeSpec.Target(to, image, false), UpgradeSpec.Scope.ALL);
    }

    private static Run finished(ClusterBuilder cluster, UpgradeSpec how) {
        return finishedWith(cluster, how.withNodes(Models.surge().target(), how.scope()));
    }

    private static Run finishedWith(ClusterBuilder cluster, UpgradeSpec spec) {
        Run run = new Run(cluster, spec);
        assertThat(run.go()).isEqualTo(RunResult.DONE);
        return run;
    }

    /** As the first release stored it. */
    private static void forgetCurrentNodes(Run run) {
        Upgrade was = run.upgrade();
        ObjectNode json = UpgradeJson.manifest("test", was.spec());
        json.set(
                "status",
                UpgradeJson.status(was, was.status(), run.store.clock().now()));
        json.at("/status/start/pools")
                .forEach(pool ->
                        assertThat(((ObjectNode) pool).remove("current")).isNotNull());
        Upgrade read = (Upgrade) new ObjectReader().read(Kind.UPGRADE, json);
        run.store.put(new Upgrade(was.meta(), read.spec(), read.status(), 0, read.lastTransitionTime()));
    }

    private static Upgrade stored(Run run, String name) {
        return run.store.view().get(Ref.of(Kind.UPGRADE, "", name), Upgrade.class);
    }

    private static UpgradeSpec request(Run run, String image) {
        return LateRollback.of(run.store.view(), "test")
                .request()
                .withControls(new UpgradeSpec.Controls(false, true, image, false))
                .withRollbackOf("test");
    }

    private static List<String> chosen(Run run, String image) {
        return LateRollback.of(run.store.view(), "test").nodes(request(run, image)).stream()
                .map(Node::name)
                .toList();
    }

    private static Plan plan(Run run, UpgradeSpec spec) {
        Store copy = Store.copyOf(run.store.view());
        LateRollback.markForPlan(copy, spec);
        return Planner.plan(
                copy,
                spec,
                NEW,
                Capabilities.ASSUMED,
                run.store.clock().now().plus(Duration.ofDays(1)),
                List.of(),
                SimulationListener.NOBODY);
    }

    private static List<Version> versions(Run run) {
        return run.store.view().nodes().stream().map(Node::kubelet).toList();
    }
}
