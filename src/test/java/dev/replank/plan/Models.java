package dev.replank.plan;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.engine.Driver;
import dev.replank.kube.json.ObjectReader;
import dev.replank.model.Annotations;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Owner;
import dev.replank.model.Pod;
import dev.replank.model.PodSpec;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Share;
import dev.replank.model.Store;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Workload;
import dev.replank.rules.Fit;
import dev.replank.rules.Scene;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Turns the tests' cluster builder into a settled snapshot, as Kubernetes' controllers would, and rehearses on it. */
public final class Models {
    public static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");
    public static final Version CONTROL_PLANE = Version.parse("v1.34.3");

    private static final Instant MADE = NOW.minus(Duration.ofDays(1));
    private static final ObjectMapper JSON = new ObjectMapper();

    private final ObjectReader reader = new ObjectReader();
    private final Store store = new Store();

    private Models() {}

    /** Pods stand where the builder put them, else on the emptiest node that they fit, and took 5 s to start. */
    public static Store snapshot(ClusterBuilder cluster) {
        var models = new Models();
        for (Kind kind : Kind.values()) {
            models.store.replace(kind, List.of(), 0);
        }
        cluster.machines().forEach(machine -> models.add(machine.readyNode()));
        cluster.objects().forEach(models::add);
        cluster.workloads().forEach(models::run);
        return models.store;
    }

    public static Request request(Strategy strategy, int maxSurge, int maxUnavailable, String... accept) {
        return new Request(
                new Request.Target(Version.parse("1.34"), "", false),
                Request.Scope.ALL,
                Request.Pace.of(strategy, Share.of(maxSurge), Share.of(maxUnavailable)),
                Request.Timeouts.DEFAULT,
                List.of(accept));
    }

    public static Request to(String version, Request.Part only, Request like) {
        return new Request(
                new Request.Target(Version.parse(version), "", false),
                new Request.Scope(List.of(), Selector.EVERYTHING, "", only),
                like.pace(),
                like.timeouts(),
                like.accept());
    }

    /** Control plane nodes, each with its own etcd, and then workers. */
    public static Store stacked(int members, int workers) {
        var cluster = ClusterBuilder.cluster();
        IntStream.rangeClosed(1, workers).forEach(i -> cluster.node(MachineSpec.machine("node-" + i)));
        IntStream.rangeClosed(1, members)
                .forEach(i -> cluster.node(MachineSpec.machine("cp-" + i).label(Labels.CONTROL_PLANE, "")));
        Store store = snapshot(cluster.with(WorkloadBuilder.deployment("web")));
        PodSpec spec = store.all(Kind.POD, Pod.class).get(0).spec();
        for (int i = 1; i <= members; i++) {
            Meta meta = Meta.of("kube-system", "etcd-cp-" + i, "etcd-" + i, MADE)
                    .withLabel("component", "etcd")
                    .withAnnotation(Annotations.MIRROR, "x");
            store.put(new Pod(meta, "cp-" + i, spec, new PodStatus(PodStatus.Phase.RUNNING, true, MADE, false, 0, "")));
        }
        return store;
    }

    public static Request surge(String... accept) {
        return request(Strategy.SURGE, 1, 0, accept);
    }

    public static Request inPlace(String... accept) {
        return request(Strategy.IN_PLACE, 0, 1, accept);
    }

    public static Forecast rehearse(ClusterBuilder cluster) {
        return rehearse(cluster, surge());
    }

    public static Forecast rehearse(ClusterBuilder cluster, Request request) {
        return rehearse(snapshot(cluster), request);
    }

    public static Forecast rehearse(View snapshot, Request request) {
        return Rehearsal.of(
                snapshot,
                request,
                new Driver(CONTROL_PLANE, true, Driver.ASSUMED, null),
                NOW,
                new Assumptions(snapshot, NOW));
    }

    private void add(HasMetadata object) {
        Kind kind = Kind.titled(object.getKind());
        if (kind != null) {
            store.put(reader.read(kind, JSON.valueToTree(object)));
        }
    }

    private void run(WorkloadBuilder builder) {
        HasMetadata first = builder.objects().get(0);
        var object = store.get(new Ref(first.getKind(), builder.namespace(), builder.name()));
        boolean ready = !JSON.valueToTree(first).toString().contains("never-ready");
        if (object instanceof Pod bare) {
            place(bare, builder.nodes(), 0, ready);
            return;
        }
        var owner = (Workload) object;
        if (owner.kind() == Kind.DEPLOYMENT) {
            owner = revision(owner, 1, owner.replicas());
            store.put(owner);
        }
        List<String> nodes = owner.kind() == Kind.DAEMON_SET
                ? store.nodes().stream()
                        .filter(owner.template().spec().placement().nodes()::admits)
                        .map(Node::name)
                        .toList()
                : builder.nodes();
        int count = owner.kind() == Kind.DAEMON_SET ? nodes.size() : owner.replicas();
        for (int i = 0; i < count; i++) {
            String name = owner.name() + "-" + i;
            Meta meta = Meta.of(owner.namespace(), name, owner.namespace() + "/" + name, MADE)
                    .withLabels(owner.template().labels())
                    .withAnnotations(owner.template().annotations())
                    .withOwners(List.of(controller(owner)));
            place(new Pod(meta, "", owner.template().spec(), PodStatus.PENDING), nodes, i, ready);
        }
    }

    /** A ReplicaSet of the Deployment. */
    public static Workload revision(Workload deployment, int number, int replicas) {
        String hash = "h" + number;
        String name = deployment.name() + "-" + hash;
        var template = deployment.template();
        var labels = new HashMap<>(template.labels());
        labels.put(Labels.TEMPLATE_HASH, hash);
        Meta meta = Meta.of(deployment.namespace(), name, deployment.uid() + "/" + hash, MADE)
                .withAnnotation(Annotations.REVISION, String.valueOf(number))
                .withOwners(List.of(controller(deployment)));
        return new Workload(
                Kind.REPLICA_SET,
                meta,
                replicas,
                deployment.selector().and(Selector.of(Map.of(Labels.TEMPLATE_HASH, hash))),
                new Workload.Template(labels, template.annotations(), template.node(), template.spec()),
                deployment.minReady(),
                deployment.rollout());
    }

    private static Owner controller(Workload workload) {
        String api = workload.kind() == Kind.JOB ? "batch/v1" : "apps/v1";
        return new Owner(api, workload.kind().title(), workload.name(), workload.uid(), true);
    }

    private void place(Pod pod, List<String> nodes, int index, boolean ready) {
        String node = nodes.isEmpty()
                ? new Fit(new Scene(store), pod).best().map(Node::name).orElse("")
                : nodes.get(index % nodes.size());
        store.put(pod.on(node)
                .withStatus(
                        node.isEmpty()
                                ? new PodStatus(PodStatus.Phase.PENDING, false, null, true, 0, "")
                                : new PodStatus(
                                        PodStatus.Phase.RUNNING,
                                        ready,
                                        pod.meta().created().plusSeconds(5),
                                        false,
                                        0,
                                        "")));
    }
}
