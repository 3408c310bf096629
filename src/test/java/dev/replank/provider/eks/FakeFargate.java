package dev.replank.provider.eks;

import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Fargate's scheduler on the sandbox, after the EKS user guide. Each pod that matches a profile gets a node of its own, at the control
 * plane's version, and is bound once that node is Ready. The node goes after its pod has been deleted, and not when the pod has only finished.
 *
 * <p>EKS's admission webhook is not played: {@link #admitted} writes into the template what that webhook writes into the pod.
 */
public final class FakeFargate implements AutoCloseable {
    public static final String COMPUTE_TYPE = "eks.amazonaws.com/compute-type";
    private static final String SCHEDULER = "fargate-scheduler";

    /** One selector of a profile. */
    private record Profile(String namespace, Map<String, String> labels) {
        boolean matches(Pod pod) {
            return namespace.equals(pod.getMetadata().getNamespace())
                    && pod.getMetadata().getLabels().entrySet().containsAll(labels.entrySet());
        }
    }

    private final TestSandbox sandbox;
    private final Supplier<String> kubelet;
    private final List<Profile> profiles = new CopyOnWriteArrayList<>();
    private final Map<String, String> nodesByPodUid = new HashMap<>();
    private final ScheduledExecutorService controller = Executors.newSingleThreadScheduledExecutor();
    private final ScheduledFuture<?> rounds;
    private int made;

    /** Follows the sandbox's own API server, which {@link FakeEks} upgrades. */
    public FakeFargate(TestSandbox sandbox) {
        this(sandbox, () -> sandbox.client().getKubernetesVersion().getGitVersion() + "-eks-113cf36");
    }

    /** The supplier is asked for each new node, and gives the control plane's version as a kubelet reports it: {@code v1.34.1-eks-113cf36}. */
    public FakeFargate(TestSandbox sandbox, Supplier<String> kubelet) {
        this.sandbox = sandbox;
        this.kubelet = kubelet;
        rounds = controller.scheduleWithFixedDelay(this::round, 0, 200, TimeUnit.MILLISECONDS);
    }

    public static WorkloadBuilder admitted(WorkloadBuilder workload) {
        return workload.editPod(pod -> pod.setSchedulerName(SCHEDULER));
    }

    /** A node as Fargate registers it: in no node group, tainted, and with room for one pod. */
    public static MachineSpec node(String name, String version) {
        MachineSpec usual =
                MachineSpec.machine(name).version(version).podSlots(1).taint(COMPUTE_TYPE, "fargate", "NoSchedule");
        var labels = Map.of(COMPUTE_TYPE, "fargate", "kubernetes.io/os", "linux", "kubernetes.io/arch", "amd64");
        return new MachineSpec(
                name, version, usual.image(), labels, usual.capacity(), usual.taints(), false, usual.identity());
    }

    public FakeFargate profile(String namespace, Map<String, String> labels) {
        profiles.add(new Profile(namespace, labels));
        return this;
    }

    /** New pods stay Pending from now on, while those that run go on. */
    public void matchNothing() {
        profiles.clear();
    }

    @Override
    public void close() throws ExecutionException, InterruptedException {
        if (rounds.isDone()) {
            controller.shutdown();
            rounds.get();
        }
        controller.shutdown();
        if (!controller.awaitTermination(30, TimeUnit.SECONDS)) {
            throw new IllegalStateException("Fargate did not stop");
        }
    }

    private void round() {
        try {
            var pods = sandbox.client()
                    .pods()
                    .inAnyNamespace()
                    .withField("spec.schedulerName", SCHEDULER)
                    .list()
                    .getItems();
            var gone = new HashSet<>(nodesByPodUid.keySet());
            for (var pod : pods) {
                gone.remove(pod.getMetadata().getUid());
                if (pod.getSpec().getNodeName() == null
                        && !pod.isMarkedForDeletion()
                        && profiles.stream().anyMatch(profile -> profile.matches(pod))) {
                    schedule(pod);
                }
            }
            for (String uid : gone) {
                sandbox.machines().remove(nodesByPodUid.get(uid));
                sandbox.client().nodes().withName(nodesByPodUid.get(uid)).delete();
                nodesByPodUid.remove(uid);
            }
        } catch (KubernetesClientException e) {
            // The pod went meanwhile, or the API server is restarting. The next round starts afresh.
        }
    }

    private void schedule(Pod pod) {
        String name = nodesByPodUid.computeIfAbsent(pod.getMetadata().getUid(), unused -> boot());
        if (sandbox.client().nodes().withName(name).isReady()) {
            String path = "/api/v1/namespaces/" + pod.getMetadata().getNamespace() + "/pods/"
                    + pod.getMetadata().getName() + "/binding";
            sandbox.client()
                    .raw(
                            path,
                            "POST",
                            Map.of(
                                    "apiVersion",
                                    "v1",
                                    "kind",
                                    "Binding",
                                    "metadata",
                                    Map.of("name", pod.getMetadata().getName()),
                                    "target",
                                    Map.of("kind", "Node", "name", name)));
        }
    }

    private String boot() {
        made++;
        String name = "fargate-ip-10-0-9-" + made + ".eu-west-1.compute.internal";
        sandbox.machines()
                .boot(node(name, kubelet.get())
                        .identity("aws:///eu-west-1a/0123456789-abcdef/task" + made + "/" + name, ""));
        return name;
    }
}
