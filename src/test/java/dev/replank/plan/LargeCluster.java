package dev.replank.plan;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Labels;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorBuilder;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraintBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** A cluster of 50 to 500 nodes and an upgrade of it, both fixed by a seed. About a third have something that blocks it. */
final class LargeCluster {
    private static final int MILLICORES = 8_000;
    private static final String SPECIAL = "special";

    private final SplittableRandom random;
    private final ClusterBuilder cluster = ClusterBuilder.cluster();
    private final List<String> story = new ArrayList<>();
    private final int[] free;
    private final UpgradeSpec spec;
    private int workloads;

    LargeCluster(long seed) {
        random = new SplittableRandom(seed);
        free = new int[(int) Math.round(50 * Math.pow(10, random.nextDouble()))];
        Arrays.fill(free, MILLICORES - 100);
        int several = Math.max(2, free.length / 20);
        spec = oneOf(
                Models.surge(),
                Models.surge(),
                Models.surge(),
                Models.request(Strategy.SURGE, several, 0),
                Models.request(Strategy.SURGE, several, 0),
                Models.request(Strategy.SURGE, 2, 1),
                Models.request(Strategy.SURGE, 0, 1),
                Models.inPlace(),
                Models.inPlace(),
                Models.request(Strategy.IN_PLACE, 0, 3),
                Models.surge().withRollingUpdate(new UpgradeSpec.RollingUpdate(Strategy.BLUE_GREEN, null, null)));
        int percentFull = oneOf(30, 45, 60, 60, 70, 80, 90);
        story.add(free.length + " nodes, " + percentFull + "% full, " + spec.rollingUpdate());
        addNodes();
        cluster.with(WorkloadBuilder.daemonSet("agent").cpu("100m"));
        long left = (long) free.length * MILLICORES * percentFull / 100;
        // Pods with rules about their neighbours come last, where the scheduler's rules place them.
        List<WorkloadBuilder> constrained = new ArrayList<>();
        while (left > 0) {
            int millicores = oneOf(250, 500, 1000, 1000, 1500, 2000, 3000);
            WorkloadBuilder workload = ordinary().cpu(millicores + "m");
            left -= (long) millicores * workload.replicas();
            if (chance(25)) {
                constrained.add(constrain(workload));
            } else {
                addAnywhere(workload, millicores);
            }
        }
        constrained.forEach(cluster::with);
        for (int i = chance(17) ? random.nextInt(1, 4) : 0; i > 0; i--) {
            addTrouble();
        }
    }

    ClusterBuilder cluster() {
        return cluster;
    }

    UpgradeSpec spec() {
        return spec;
    }

    @Override
    public String toString() {
        return String.join("; ", story);
    }

    private void addNodes() {
        int pools = random.nextInt(1, 4);
        for (int i = 0; i < free.length; i++) {
            var machine = MachineSpec.machine(nameOf(i))
                    .cpu(MILLICORES + "m")
                    .pool("pool-" + i * pools / free.length)
                    .zone("zone-" + i % 3);
            cluster.node(i == free.length / 2 ? machine.label(SPECIAL, "yes") : machine);
        }
    }

    /** What most clusters run, and what an upgrade can get past. */
    private WorkloadBuilder ordinary() {
        String name = "app-" + workloads++;
        int replicas = oneOf(2, 2, 2, 3, 3, 3, 4, 6, 9, 12, 30);
        int roll = random.nextInt(100);
        WorkloadBuilder workload;
        if (roll < 2) {
            return WorkloadBuilder.job(name).withoutService();
        } else if (roll < 6) {
            return oneOf(
                            WorkloadBuilder.statefulSet(name),
                            WorkloadBuilder.deployment(name).recreate())
                    .withoutService();
        } else if (roll < 8) {
            return WorkloadBuilder.deployment(name).replicas(oneOf(1, 2)).neverReady();
        } else if (roll < 28) {
            return chance(40) ? WorkloadBuilder.deployment(name).minAvailable(1) : WorkloadBuilder.deployment(name);
        } else if (roll < 40) {
            workload = WorkloadBuilder.statefulSet(name);
        } else {
            workload = chance(8) ? WorkloadBuilder.deployment(name).recreate() : WorkloadBuilder.deployment(name);
        }
        workload.in("team-" + random.nextInt(8)).replicas(replicas);
        return chance(30) ? workload.maxUnavailable(1) : chance(30) ? workload.minAvailable("50%") : workload;
    }

    private WorkloadBuilder constrain(WorkloadBuilder workload) {
        return switch (random.nextInt(5)) {
            case 0, 1 -> workload.onePerHost();
            case 2 -> spread(workload, MachineSpec.ZONE_LABEL);
            case 3 -> spread(workload, oneOf(MachineSpec.ZONE_LABEL, Labels.HOSTNAME));
            default -> selecting(workload, MachineSpec.ZONE_LABEL, "zone-" + random.nextInt(3));
        };
    }

    private void addTrouble() {
        String name = "trouble-" + workloads++;
        int roll = random.nextInt(11);
        WorkloadBuilder workload = switch (roll) {
            case 0 -> WorkloadBuilder.statefulSet(name);
            case 1 -> WorkloadBuilder.deployment(name).recreate();
            case 2 -> WorkloadBuilder.statefulSet(name).replicas(3).minAvailable(3);
            case 3 -> WorkloadBuilder.deployment(name).replicas(2).maxUnavailable(0);
            case 4 -> WorkloadBuilder.deployment(name).podAnnotation("karpenter.sh/do-not-disrupt", "true");
            case 5 -> WorkloadBuilder.barePod(name);
            case 6 -> selecting(WorkloadBuilder.deployment(name), Labels.HOSTNAME, nameOf(random.nextInt(free.length)));
            case 7 -> selecting(WorkloadBuilder.deployment(name).replicas(2), SPECIAL, "yes");
            case 8 -> spread(WorkloadBuilder.deployment(name).replicas(4).minAvailable(4), MachineSpec.ZONE_LABEL);
            case 9 ->
                WorkloadBuilder.deployment(name).replicas(2).minAvailable(2).neverReady();
            default ->
                WorkloadBuilder.deployment(name)
                        .replicas(3)
                        .minAvailable(3)
                        .editPod(pod -> pod.setAffinity(new AffinityBuilder()
                                .withNewPodAntiAffinity()
                                .addNewRequiredDuringSchedulingIgnoredDuringExecution()
                                .withTopologyKey(MachineSpec.ZONE_LABEL)
                                .withLabelSelector(ofApp(name))
                                .endRequiredDuringSchedulingIgnoredDuringExecution()
                                .endPodAntiAffinity()
                                .build()));
        };
        cluster.with(workload.cpu("50m"));
        story.add(name + " of sort " + roll);
    }

    /** As in a cluster with a history. Replicas that find no room are left out. */
    private void addAnywhere(WorkloadBuilder workload, int millicores) {
        List<String> nodes = new ArrayList<>();
        for (int tries = 0; nodes.size() < workload.replicas() && tries < 200; tries++) {
            int node = random.nextInt(free.length);
            if (free[node] >= millicores) {
                free[node] -= millicores;
                nodes.add(nameOf(node));
            }
        }
        if (nodes.size() == workload.replicas()) {
            cluster.with(workload.on(nodes.toArray(String[]::new)));
        }
    }

    private WorkloadBuilder spread(WorkloadBuilder workload, String key) {
        var spread = new TopologySpreadConstraintBuilder()
                .withTopologyKey(key)
                .withMaxSkew(oneOf(1, 1, 2))
                .withWhenUnsatisfiable("DoNotSchedule")
                .withNodeTaintsPolicy(oneOf("Ignore", "Honor"))
                .withLabelSelector(ofApp(workload.name()))
                .build();
        return workload.editPod(pod -> pod.setTopologySpreadConstraints(List.of(spread)));
    }

    private static WorkloadBuilder selecting(WorkloadBuilder workload, String key, String value) {
        return workload.editPod(pod -> pod.setNodeSelector(Map.of(key, value)));
    }

    private static LabelSelector ofApp(String name) {
        return new LabelSelectorBuilder().addToMatchLabels("app", name).build();
    }

    private static String nameOf(int node) {
        return "node-" + node;
    }

    private boolean chance(int percent) {
        return random.nextInt(100) < percent;
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
