package dev.replank.plan;

import static dev.replank.plan.Models.CONTROL_PLANE;
import static dev.replank.plan.Models.NOW;
import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.named;
import static dev.replank.plan.Models.plan;
import static dev.replank.plan.Models.snapshot;
import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.job;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.WorkloadBuilder;
import dev.replank.text.BadInput;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Lifecycle;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** What a plan says of each kind of trouble, on the model. */
class PlannerTest {
    private static final KubernetesSerialization YAML = new KubernetesSerialization();
    private static final Ref DB = Ref.parse("StatefulSet default/db");

    @Test
    void oneReplicaUnderABudgetStartsFirstWithNoBlocker() {
        var plan = plan(cluster().nodes(2).with(graceful(deployment("cart")).minAvailable(1)), surge());

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.findings()).extracting(Finding::code).containsExactly(FindingCode.RUNS_TWICE);
        assertThat(plan.forecast().moves()).isEqualTo(1);
    }

    @Test
    void replicasThatShareANodeAreNeverUnavailable() {
        var plan = plan(
                cluster().nodes(2).with(graceful(deployment("web")).replicas(3).on("node-1")), surge());

        assertThat(plan.findings()).isEmpty();
        assertThat(plan.forecast().downtime()).isEmpty();
        assertThat(plan.forecast().moves()).isEqualTo(3);
    }

    @Test
    void twoBudgetsAreBothNamedAndCannotBeAccepted() {
        var cluster = cluster()
                .nodes(2)
                .with(deployment("web").replicas(2).minAvailable(1))
                .with(object("""
                apiVersion: policy/v1
                kind: PodDisruptionBudget
                metadata: {name: second, namespace: default}
                spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
                """));

        assertBlocked(plan(cluster, surge("*")), FindingCode.TWO_BUDGETS, "default/web", "default/second");
    }

    @Test
    void anOwnersVetoBlocksUntilAcceptedAndThenKeepsToTheBudget() {
        for (var web :
                List.of(deployment("web").maxUnavailable(0), deployment("web").minAvailable("100%"))) {
            var cluster = cluster().nodes(2).with(web.replicas(2));

            assertBlocked(plan(cluster, surge()), FindingCode.BUDGET_VETO, "forbids");
            var accepted = plan(cluster, surge("budget-veto:default/web"));
            assertThat(accepted.verdict()).isEqualTo(Plan.Verdict.READY);
            assertThat(accepted.findings().get(0).severity()).isEqualTo(Finding.Severity.ACCEPTED);
            assertThat(accepted.forecast().downtime()).isEmpty();
        }
    }

    @Test
    void aPercentageThatRoundsUpToAllShowsItsArithmetic() {
        var cluster = cluster().nodes(3).with(statefulSet("db").replicas(3).minAvailable("67%"));

        assertBlocked(plan(cluster, surge()), FindingCode.BUDGET_BLOCKS, "67%", "3");
    }

    @Test
    void aPleaToBeLeftAloneBlocksButAJobIsWaitedFor() {
        var cluster = cluster()
                .nodes(2)
                .with(
                        deployment("a").podAnnotation(Annotations.DO_NOT_DISRUPT, "true"),
                        deployment("b").podAnnotation(Annotations.SAFE_TO_EVICT, "false"),
                        job("train").podAnnotation(Annotations.DO_NOT_DISRUPT, "true"));

        var plan = plan(cluster, surge());
        assertThat(plan.blockers())
                .extracting(Acceptance::tokenFor)
                .containsExactly("do-not-disrupt:default/a", "do-not-disrupt:default/b");
        assertThat(named(plan, FindingCode.RUNNING_JOB)).containsExactly("train");
        assertThat(plan(cluster, surge("do-not-*")).blockers()).isEmpty();
    }

    @Test
    void crashLoopingPodsThatUseUpABudgetAreNamed() {
        var cluster = cluster()
                .nodes(2)
                .with(deployment("web").replicas(2).minAvailable(1).neverReady());

        var plan = plan(cluster, surge());
        assertBlocked(plan, FindingCode.BUDGET_USED_UP, "web-h1-");
        assertThat(plan.blockers().get(0).fix()).contains("unhealthyPodEvictionPolicy");
        assertThat(plan(cluster().nodes(2).with(deployment("web").neverReady()), surge())
                        .findings())
                .extracting(Finding::code, Finding::blocks)
                .containsExactly(tuple(FindingCode.UNHEALTHY, false));
    }

    @Test
    void aLackOfRoomIsBlockedInPlaceAndCuredBySurge() {
        var port = YAML.unmarshal("hostPort: 80", ContainerPort.class);
        var shortOf = Map.of(
                "CPU", cluster().nodes(2).with(deployment("web").replicas(2).cpu("3")),
                "memory", cluster().nodes(2).with(deployment("web").replicas(2).memory("10Gi")),
                "pod",
                        cluster()
                                .nodes(2, each -> each.podSlots(1))
                                .with(deployment("web").replicas(2)),
                "80",
                        cluster()
                                .nodes(2)
                                .with(deployment("web")
                                        .replicas(2)
                                        .editPod(pod ->
                                                pod.getContainers().get(0).setPorts(List.of(port)))));

        shortOf.forEach((what, cluster) -> {
            var plan = plan(cluster, inPlace());
            assertBlocked(plan, FindingCode.NO_ROOM, what);
            assertThat(plan.blockers().get(0).fix()).contains("--max-surge 1");
            assertThat(plan(cluster, surge()).blockers()).as(what).isEmpty();
        });
    }

    @Test
    void aSelectorThatLeavesNowhereToGoIsNamed() {
        var pinned = deployment("web").editPod(pod -> pod.setNodeSelector(Map.of(Labels.HOSTNAME, "node-1")));

        assertBlocked(plan(cluster().nodes(2).with(pinned), surge()), FindingCode.NOWHERE_TO_GO, Labels.HOSTNAME);
    }

    @Test
    void onePodPerHostNeedsTheNewNodeOrRunsShort() {
        var cluster = cluster()
                .nodes(3)
                .with(graceful(deployment("ingress")).replicas(3).onePerHost().maxUnavailable(1));

        assertThat(plan(cluster, surge()).findings()).isEmpty();
        assertThat(plan(cluster, inPlace()).findings())
                .extracting(Finding::code)
                .containsExactly(FindingCode.RUNS_SHORT);
    }

    @Test
    void aHardSpreadThatCountsTheCordonedNodeIsForeseen() {
        var spread = YAML.unmarshal("""
                maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: web}}
                """, TopologySpreadConstraint.class);
        var web = graceful(deployment("web"))
                .replicas(4)
                .maxUnavailable(1)
                .editPod(pod -> pod.setTopologySpreadConstraints(List.of(spread)));

        var passable = plan(cluster().nodes(2).with(web), surge());
        assertThat(passable.blockers()).isEmpty();
        assertThat(passable.forecast().downtime()).isEmpty();
        assertThat(plan(cluster().nodes(2).with(web), inPlace()).findings())
                .extracting(Finding::code)
                .containsExactly(FindingCode.RUNS_SHORT);
        web.edit(PodDisruptionBudget.class, budget -> budget.getSpec().setMaxUnavailable(new IntOrString(0)));
        assertThat(plan(cluster().nodes(2).with(web), inPlace("*")).verdict())
                .as("with no slack in its budget")
                .isEqualTo(Plan.Verdict.BLOCKED);
    }

    @Test
    void aZonalVolumeFollowsToTheNewNodeInItsZone() {
        var cluster = withVolume(
                cluster().nodes(1, each -> each.zone("a")).nodes(1, each -> each.zone("b")), Labels.ZONE, "b");

        var plan = plan(cluster, surge("single-replica"));
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().downtime().get(DB)).isLessThan(Assumptions.BOOT);
    }

    @Test
    void aLocalVolumeIsLostWithItsMachineButWaitedForInPlace() {
        var cluster = withVolume(cluster().nodes(2), Labels.HOSTNAME, "node-2");

        assertThat(plan(cluster, surge("single-replica")).blockers())
                .filteredOn(finding -> finding.code() == FindingCode.LOCAL_VOLUME)
                .singleElement()
                .extracting(Finding::message)
                .asString()
                .contains("will be lost");
        var inPlace = plan(cluster, inPlace("single-replica"));
        assertThat(inPlace.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(inPlace.forecast().downtime().get(DB)).isGreaterThan(Assumptions.BOOT);
    }

    @Test
    void singleReplicasBlockIfTheyServeAndOtherwiseShareOneWarning() {
        var plan = plan(
                cluster()
                        .nodes(2)
                        .with(
                                graceful(statefulSet("db")),
                                deployment("a").recreate().withoutService(),
                                deployment("b").recreate().withoutService()),
                surge());

        assertBlocked(plan, FindingCode.SINGLE_REPLICA, "Service default/db");
        assertThat(plan.findingGroups()).hasSize(2);
        assertThat(plan.findingGroups().get(1).summary().object().name()).isEqualTo("a");
        assertThat(plan.findingGroups().get(1).summary().message()).endsWith("Likewise Deployment default/b.");
        assertThat(plan.forecast().downtime().keySet()).extracting(Ref::name).containsExactly("a", "b", "db");
    }

    @Test
    void aPodWithNoControllerBlocksUntilItsOwnerAccepts() {
        assertBlocked(
                plan(cluster().nodes(2).with(barePod("debug")), surge()), FindingCode.NO_CONTROLLER, "no controller");
        var accepted = barePod("debug").podAnnotation(Annotations.ACCEPT, "no-controller");
        assertThat(plan(cluster().nodes(2).with(accepted), surge()).blockers()).isEmpty();
    }

    @Test
    void aFullQuotaMeansEvictingFirst() {
        String quota = """
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: tight, namespace: default}
                spec: {hard: {pods: "%d"}}
                """;

        var pair =
                plan(cluster().nodes(2).with(deployment("web").replicas(2)).with(object(quota.formatted(2))), surge());
        assertThat(pair.blockers()).isEmpty();
        assertThat(pair.forecast().downtime()).isEmpty();
        var single = cluster().nodes(2).with(deployment("web")).with(object(quota.formatted(1)));
        assertBlocked(plan(single, surge()), FindingCode.SINGLE_REPLICA, "tight");
    }

    @Test
    void aFailClosedWebhookKeepsItsLastPodWhateverElseIsAccepted() {
        String webhook = """
                apiVersion: admissionregistration.k8s.io/v1
                kind: MutatingWebhookConfiguration
                metadata: {name: inject}
                webhooks:
                - {name: inject.example.com, %s clientConfig: {service: {namespace: default, name: hook}}}
                """;
        var closed = object(webhook.formatted(""));
        var open = object(webhook.formatted("failurePolicy: Ignore,"));
        var spec = surge("single-replica", "downtime");

        assertBlocked(
                plan(cluster().nodes(2).with(deployment("hook").recreate()).with(closed), spec),
                FindingCode.WEBHOOK_BACKEND,
                "inject");
        assertThat(plan(cluster().nodes(2).with(deployment("hook").recreate()).with(open), spec)
                        .blockers())
                .isEmpty();
        for (var backend :
                List.of(deployment("hook"), deployment("hook").recreate().replicas(2))) {
            var plan = plan(cluster().nodes(2).with(backend).with(closed), spec);
            assertThat(plan.blockers()).isEmpty();
            assertThat(plan.forecast().downtime()).isEmpty();
        }
    }

    @Test
    void warnsOnceOfEachKindOfSmallLossAndNamesStateApart() {
        String autoscaler = """
                apiVersion: autoscaling/v2
                kind: HorizontalPodAutoscaler
                metadata: {name: %1$s, namespace: default}
                spec:
                  scaleTargetRef: {kind: Deployment, name: %1$s}
                  metrics: [{type: Resource, resource: {name: %2$s}}]
                """;
        var cluster = cluster()
                .nodes(2)
                .with(
                        scratch(deployment("api").replicas(2)),
                        scratch(deployment("web").replicas(2)),
                        scratch(graceful(deployment("redis"))),
                        scratch(graceful(statefulSet("queue").replicas(2))),
                        deployment("worker").withoutService())
                .with(object(autoscaler.formatted("api", "memory")), object(autoscaler.formatted("web", "cpu")));

        var plan = plan(cluster, surge());
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.findingGroups()).hasSize(5);
        assertThat(named(plan, FindingCode.RUNS_TWICE)).containsExactly("redis", "worker");
        assertThat(named(plan, FindingCode.NO_PRE_STOP)).containsExactly("api", "web");
        assertThat(named(plan, FindingCode.EMPTY_DIR)).containsExactly("api", "web");
        assertThat(named(plan, FindingCode.EMPTY_DIR_STATE)).containsExactly("queue", "redis");
        assertThat(named(plan, FindingCode.MEMORY_AUTOSCALER)).containsExactly("api");
        assertThat(plan.findings())
                .filteredOn(finding -> finding.message().contains("Two copies"))
                .extracting(finding -> finding.object().name())
                .containsExactly("redis");
    }

    @Test
    void warnsOfASelectedLabelThatOnlySomeOfAPoolsNodesHave() {
        var affinity = YAML.unmarshal("""
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]
    """, Affinity.class);
        var cluster = cluster()
                .nodes(2, each -> each.zone("a").label("disk", "ssd").label("team", "shop"))
                .nodes(1, each -> each.zone("b").label("team", "shop"))
                .with(
                        deployment("by-selector").editPod(pod -> pod.setNodeSelector(Map.of("disk", "ssd"))),
                        deployment("by-affinity").editPod(pod -> pod.setAffinity(affinity)),
                        WorkloadBuilder.daemonSet("agent").editPod(pod -> pod.setNodeSelector(Map.of("disk", "ssd"))),
                        deployment("whole-pool").editPod(pod -> pod.setNodeSelector(Map.of("team", "shop"))),
                        deployment("zonal").editPod(pod -> pod.setNodeSelector(Map.of(Labels.ZONE, "a"))));

        var plan = plan(cluster, surge());

        assertThat(named(plan, FindingCode.PARTIAL_LABEL))
                .containsExactlyInAnyOrder("agent", "by-affinity", "by-selector");
        assertThat(plan.findings())
                .anyMatch(finding ->
                        finding.message().contains("disk=ssd, which is on only 2 of the 3 nodes of pool workers"));
        assertThat(named(plan(cluster, inPlace()), FindingCode.PARTIAL_LABEL))
                .as("a node keeps its labels in place")
                .isEmpty();
    }

    @Test
    void aPodThatAffinityLeavesOneNodeMovesBeforeALargerOneCanFillIt() {
        var beside = YAML.unmarshal("""
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
    """, Affinity.class);
        var cluster = cluster()
                .nodes(1)
                .nodes(1, each -> each.version("v1.34.3").cpu("64").podSlots(2))
                .nodes(1, each -> each.version("v1.34.3").cpu("1"))
                .with(
                        deployment("cache").replicas(1).on("node-2"),
                        deployment("large").replicas(1).cpu("900m").on("node-1"),
                        deployment("small")
                                .replicas(1)
                                .cpu("100m")
                                .editPod(pod -> pod.setAffinity(beside))
                                .on("node-1"));

        assertThat(plan(cluster, inPlace()).blockers()).isEmpty();
    }

    @Test
    void saysNothingOfPodsThatStayWhereTheyAre() {
        var cluster = cluster()
                .nodes(1)
                .nodes(1, each -> each.version("v1.34.3"))
                .with(
                        scratch(deployment("redis")).on("node-2"),
                        barePod("debug").on("node-2"));

        assertThat(plan(cluster, surge()).findings()).isEmpty();
    }

    @Test
    void theOnlyControlPlaneOrLoadBalancerNodeBlocks() {
        UnaryOperator<MachineSpec> controlPlane = each -> each.pool("masters").label(Labels.CONTROL_PLANE, "");
        UnaryOperator<MachineSpec> balancer = each -> each.label("baremetal.cluster.gke.io/lbnode", "true");

        assertBlocked(
                plan(cluster().nodes(1, controlPlane).nodes(1), inPlace()),
                FindingCode.ONLY_CONTROL_PLANE,
                "no API server");
        assertBlocked(
                plan(cluster().nodes(1, balancer).nodes(1), inPlace()),
                FindingCode.ONLY_LOAD_BALANCER,
                "LoadBalancer Services");
        assertThat(plan(cluster().nodes(1, balancer), inPlace("only-load-balancer:node-1"))
                        .blockers())
                .isEmpty();
        var redundant = cluster().nodes(3, controlPlane).nodes(2, balancer);
        assertThat(plan(redundant, inPlace()).findings()).isEmpty();
        assertBlocked(plan(redundant, surge()), FindingCode.ETCD_MEMBERSHIP, "etcd");
    }

    @Test
    void whatTheCallerFoundBlocksOnlyIfThereIsWork() {
        var lack = List.of(
                Finding.blocker(FindingCode.MISSING_PERMISSIONS, Ref.parse("User current"), "patch nodes", "Ask."));
        var current = snapshot(cluster().nodes(1, each -> each.version("v1.34.3")));

        assertBlocked(
                Planner.plan(
                        snapshot(cluster().nodes(1)),
                        surge(),
                        CONTROL_PLANE,
                        Capabilities.ASSUMED,
                        NOW,
                        lack,
                        SimulationListener.NOBODY),
                FindingCode.MISSING_PERMISSIONS,
                "patch");
        assertThat(Planner.plan(
                                current,
                                surge(),
                                CONTROL_PLANE,
                                Capabilities.ASSUMED,
                                NOW,
                                lack,
                                SimulationListener.NOBODY)
                        .verdict())
                .isEqualTo(Plan.Verdict.UP_TO_DATE);
    }

    @Test
    void skewCannotBeAcceptedAndADowngradeMustBeMeant() {
        var skewed = plan(cluster().nodes(2), to("1.36", "*"));
        assertBlocked(skewed, FindingCode.VERSION_SKEW, "v1.34.3");

        assertBlocked(plan(cluster().nodes(2), to("1.33.1")), FindingCode.DOWNGRADE, "2 nodes", "v1.33.4");
        assertThat(plan(cluster().nodes(2), to("1.33.1", "downgrade")).blockers())
                .isEmpty();
    }

    @Test
    void aMinorVersionThatNothingRunsNeedsItsPatch() {
        assertThatThrownBy(() -> plan(cluster().nodes(1), to("1.32")))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("patch");
    }

    @Test
    void inPlaceAtTheSameVersionNeedsABootId() {
        Store view = snapshot(cluster().nodes(1));
        var node = view.node("node-1");
        view.put(new Node(
                node.meta(),
                false,
                node.taints(),
                node.allocatable(),
                node.kubelet(),
                "",
                node.readiness(),
                List.of()));
        var reboot = Models.specOf(
                new UpgradeSpec.Target(null, "", true),
                UpgradeSpec.Scope.ALL,
                inPlace().rollingUpdate(),
                UpgradeSpec.Timeouts.DEFAULT,
                List.of());

        assertBlocked(plan(view, reboot), FindingCode.NO_BOOT_ID, "bootID");
        assertThat(plan(view, inPlace()).findings()).isEmpty();
    }

    @Test
    void saysWhatItLeavesAloneAndDoesNotModel() {
        Store view = snapshot(cluster()
                .nodes(2)
                .nodes(1, each -> each.pool("spot").label("karpenter.sh/nodepool", "spot"))
                .with(
                        deployment("gang").on("node-1").editPod(pod -> pod.setSchedulerName("volcano")),
                        deployment("gpu")
                                .on("node-1")
                                .editPod(pod ->
                                        pod.setResourceClaims(List.of(new PodResourceClaim("gpu", "gpu", null)))),
                        barePod("pg-1").on("node-1")));
        var pod = view.get(Ref.parse("Pod default/pg-1"), Pod.class);
        view.put(pod.withMeta(
                pod.meta().withOwners(List.of(new OwnerReference("db.example.com/v1", "Cluster", "pg", "pg", true)))));

        var plan = plan(view, surge());
        assertThat(named(plan, FindingCode.LEFT_ALONE)).containsExactly("spot");
        assertThat(named(plan, FindingCode.OTHER_SCHEDULER)).containsExactly("gang");
        assertThat(named(plan, FindingCode.RESOURCE_CLAIMS)).containsExactly("gpu");
        assertThat(named(plan, FindingCode.CUSTOM_CONTROLLER)).containsExactly("pg");
    }

    @Test
    void allThatCouldNotBeCheckedSharesOneWarning() {
        var view = new Store();
        view.replace(Kind.NODE, snapshot(cluster().nodes(2)).nodes(), 0);

        var plan =
                Planner.plan(view, to("1.34"), null, Capabilities.ASSUMED, NOW, List.of(), SimulationListener.NOBODY);
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().order().get("workers")).hasSize(2);
        assertThat(plan.findings())
                .singleElement()
                .extracting(Finding::message)
                .asString()
                .contains("control plane's version", "quotas", "NetworkPolicies", "webhooks");
    }

    @Test
    void anUnfinishedUpgradeIsRefusedOnlyByWhatCanBeAccepted() {
        Store view =
                snapshot(cluster().nodes(3).with(statefulSet("db").replicas(3).minAvailable("67%"), barePod("debug")));
        assertThat(plan(view, surge("no-controller")).refusals())
                .extracting(Finding::code)
                .containsExactly(FindingCode.BUDGET_BLOCKS);
        view.put(new Upgrade(ObjectMeta.of("", "earlier", "earlier", NOW), surge(), UpgradeStatus.NONE));

        assertThat(plan(view, surge()).refusals()).extracting(Finding::code).containsExactly(FindingCode.NO_CONTROLLER);
        var resumed = plan(view, surge("no-controller"));
        assertBlocked(resumed, FindingCode.BUDGET_BLOCKS, "67%");
        assertThat(resumed.refusals()).isEmpty();
        assertThat(plan(view, inPlace()).refusals())
                .extracting(Finding::code)
                .containsExactly(FindingCode.OTHER_UPGRADE);
    }

    @Test
    void offersMoreNodesAtATimeOnlyIfThatSimulationPasses() {
        var roomy = cluster().nodes(4).with(deployment("web").replicas(4));
        var speedUp = plan(roomy, surge()).speedUp();

        assertThat(speedUp)
                .isEqualTo(new SpeedUp(
                        "--max-surge",
                        2,
                        Models.simulate(roomy, Models.request(Strategy.SURGE, 2, 0))
                                .time(),
                        true));
        assertThat(speedUp.time()).isLessThan(plan(roomy, surge()).forecast().time());
        assertThat(plan(roomy, inPlace()).speedUp().flag()).isEqualTo("--max-unavailable");
        var pair = plan(cluster().nodes(2).with(deployment("web")), inPlace());
        assertThat(pair.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(pair.speedUp()).as("both nodes at once leave nowhere to go").isNull();
    }

    private static UpgradeSpec to(String version, String... accept) {
        return Models.specOf(
                new UpgradeSpec.Target(Version.parse(version), "", false),
                UpgradeSpec.Scope.ALL,
                surge().rollingUpdate(),
                UpgradeSpec.Timeouts.DEFAULT,
                List.of(accept));
    }

    private static void assertBlocked(Plan plan, FindingCode code, String... words) {
        assertThat(plan.blockers())
                .as(plan.findings().toString())
                .extracting(Finding::code)
                .containsExactly(code);
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.BLOCKED);
        assertThat(plan.findings().get(0).message()).contains(words);
    }

    private static HasMetadata object(String yaml) {
        return YAML.unmarshal(yaml);
    }

    private static WorkloadBuilder graceful(WorkloadBuilder workload) {
        return workload.editPod(pod -> pod.getContainers()
                .get(0)
                .setLifecycle(YAML.unmarshal("preStop: {sleep: {seconds: 5}}", Lifecycle.class)));
    }

    private static WorkloadBuilder scratch(WorkloadBuilder workload) {
        return mounting(workload, "emptyDir: {}");
    }

    private static WorkloadBuilder mounting(WorkloadBuilder workload, String source) {
        return workload.editPod(pod -> pod.setVolumes(List.of(YAML.unmarshal("name: data\n" + source, Volume.class))));
    }

    /** Adds a StatefulSet on node-2, whose volume is tied to nodes with this label. */
    private static ClusterBuilder withVolume(ClusterBuilder cluster, String key, String value) {
        return cluster.with(mounting(statefulSet("db").on("node-2"), "persistentVolumeClaim: {claimName: data}"))
                .with(object("""
                        apiVersion: v1
                        kind: PersistentVolumeClaim
                        metadata: {name: data, namespace: default}
                        spec: {volumeName: data, accessModes: [ReadWriteOnce]}
                        """), object("""
                        apiVersion: v1
                        kind: PersistentVolume
                        metadata: {name: data}
                        spec:
                          nodeAffinity:
                            required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}
                        """.formatted(key, value)));
    }

    @Test
    void aNodeWaitsForTheSurgeWhereTheOthersCannotHoldItsPods() {
        for (int nodes = 2; nodes <= 5; nodes++) {
            var cluster = cluster();
            for (int i = 1; i <= nodes; i++) {
                cluster.node(MachineSpec.machine("node-" + i).cpu("2"))
                        .with(deployment("app-" + i).cpu("1500m").on("node-" + i));
            }

            var plan = plan(cluster, Models.request(Strategy.SURGE, 1, 1));

            assertThat(plan.blockers()).as("of %d nodes", nodes).isEmpty();
            assertThat(plan.forecast().downtime()).isEmpty();
        }
    }

    @Test
    void twoNodesAreNotTakenAtOnceWhereTheThirdCannotHoldTheirPods() {
        var cluster = cluster()
                .nodes(2)
                .node(MachineSpec.machine("node-3").taint("special", "yes", "NoSchedule"))
                .with(statefulSet("db").replicas(3).on("node-1", "node-1", "node-2"));

        var plan = plan(cluster, Models.request(Strategy.IN_PLACE, 0, 2));

        assertThat(plan.blockers()).isEmpty();
        assertThat(plan.forecast().downtime()).isEmpty();
    }
}
