package dev.replank.plan;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeAffinity;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.SchedulingConstraints;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** One team's part of a plan, and what a plan makes of a view that holds little else. */
public record NamespaceScope(String namespace) {
    /** With one of these the simulation has not run, or not to its end, so no namespace can be called ready. */
    private static final Set<FindingCode> CUTS_SHORT = Set.of(
            FindingCode.VERSION_SKEW,
            FindingCode.OTHER_UPGRADE,
            FindingCode.ETCD_QUORUM,
            FindingCode.GREEN_POOL,
            FindingCode.STALLS);

    /** What goes unchecked about these is for whoever runs the upgrade. */
    private static final Set<String> ADMINISTRATORS = Set.of("APIs", Ref.PLATFORM.kind());

    private static final long AMPLE = 1L << 50;

    public NamespaceScope {
        if (!namespace.matches("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")) {
            throw new BadInput("-n \"" + namespace + "\" is not a namespace's name. Name one namespace.");
        }
    }

    /**
     * Readies a view for planning. If it has no nodes, each node that a pod names gets a stand-in, which is outdated and
     * has room for anything. The pods then lose their placement rules, which no stand-in's labels could meet.
     */
    public void prepare(Store view) {
        List<Pod> pods = view.all(Kind.POD, Pod.class);
        // A misspelt name must not pass for a namespace that has nothing to fear.
        if (view.get(Ref.of(Kind.NAMESPACE, "", namespace)) == null
                && view.inNamespace(Kind.DEPLOYMENT, Workload.class, namespace).isEmpty()
                && pods.stream().noneMatch(pod -> pod.namespace().equals(namespace))) {
            throw new BadInput("namespace " + namespace + " has no pods, or does not exist. Check -n.");
        }
        if (!view.nodes().isEmpty()) {
            return;
        }
        Map<String, Long> others = new HashMap<>();
        // The first is for the pods to move to, should they all be on one node.
        Set<String> names = new TreeSet<>(Set.of("another-node"));
        for (Pod pod : pods) {
            pod.requests().others().keySet().forEach(resource -> others.put(resource, AMPLE));
            if (pod.scheduled()) {
                names.add(pod.node());
            }
            view.put(new Pod(pod.meta(), pod.node(), anywhere(pod.spec()), pod.status()));
        }
        for (Kind kind : Kind.values()) {
            for (ClusterObject object : view.all(kind, ClusterObject.class)) {
                if (object instanceof Workload was) {
                    Workload.Template template = was.template();
                    view.put(new Workload(
                            kind,
                            was.meta(),
                            was.replicas(),
                            was.selector(),
                            new Workload.Template(
                                    template.labels(),
                                    template.annotations(),
                                    template.node(),
                                    anywhere(template.spec())),
                            was.minReady(),
                            was.rollout()));
                }
            }
        }
        Resources room = new Resources(AMPLE, AMPLE, AMPLE, Map.copyOf(others));
        for (String name : names) {
            ObjectMeta meta = ObjectMeta.of("", name, name, Instant.EPOCH).withLabel(Labels.HOSTNAME, name);
            view.put(new Node(meta, false, List.of(), room, Version.UNKNOWN, name, Node.Readiness.READY, List.of()));
        }
    }

    /** Stand-ins have no labels to select by, so the request is taken to cover them all. */
    public UpgradeSpec fit(UpgradeSpec spec, View view) {
        return view.knows(Kind.NODE)
                ? spec
                : spec.withNodes(
                        spec.target(),
                        UpgradeSpec.Scope.ALL.withOnly(spec.scope().only()));
    }

    /** The namespace's findings, downtime and verdict. The other figures remain the whole cluster's. */
    public Plan narrow(Plan plan, View view) {
        List<Finding> found =
                new ArrayList<>(plan.findings().stream().filter(this::concerns).toList());
        if (plan.verdict() != Plan.Verdict.UP_TO_DATE) {
            unseen(view).ifPresent(found::add);
        }
        DrainerForecast drainer = plan.drainer();
        return new Plan(
                        plan.verdict() == Plan.Verdict.BLOCKED ? Plan.Verdict.READY : plan.verdict(),
                        plan.spec(),
                        plan.controlPlane(),
                        plan.resumes(),
                        plan.pools(),
                        List.of(),
                        narrow(plan.forecast()),
                        plan.assumptions(),
                        null,
                        drainer == null
                                ? null
                                : new DrainerForecast(
                                        drainer.drainers(),
                                        drainer.nodes(),
                                        narrow(drainer.with()),
                                        narrow(drainer.without())))
                .adding(found);
    }

    private Forecast narrow(Forecast all) {
        Map<Ref, Duration> downtime = new TreeMap<>(all.downtime());
        downtime.keySet().removeIf(workload -> !workload.namespace().equals(namespace));
        return new Forecast(
                all.findings().stream().filter(this::concerns).toList(),
                all.order(),
                all.moves(),
                all.repeatMoves(),
                all.peakExtraNodes(),
                all.time(),
                downtime,
                all.skippedNodes());
    }

    private boolean concerns(Finding finding) {
        Ref object = finding.object();
        if (!object.namespace().isEmpty()) {
            return object.namespace().equals(namespace);
        }
        return finding.code() == FindingCode.NOT_CHECKED
                ? !ADMINISTRATORS.contains(object.kind())
                : CUTS_SHORT.contains(finding.code());
    }

    private Optional<Finding> unseen(View view) {
        if (view.all(Kind.POD, Pod.class).stream()
                .anyMatch(pod -> !pod.namespace().equals(namespace))) {
            return Optional.empty();
        }
        String message = view.knows(Kind.NODE)
                ? "No pod of another namespace could be seen, so the nodes look emptier than they are. Not checked: room for its pods, and their affinity to other namespaces' pods."
                : "The nodes could not be read, so each is taken to be selected and outdated. Not checked: room for its pods, node selectors, taints, affinity, spread and the platform.";
        return Optional.of(Finding.warning(
                FindingCode.NOT_CHECKED,
                Ref.of(Kind.NAMESPACE, "", namespace),
                message,
                "For those, ask someone who may read the whole cluster to run the same command."));
    }

    private static PodSpec anywhere(PodSpec spec) {
        NodeConstraints tolerant = new NodeConstraints(
                Selector.EVERYTHING, NodeAffinity.ANY, spec.scheduling().nodes().tolerations());
        return new PodSpec(
                spec.requests(),
                spec.limits(),
                new SchedulingConstraints(
                        tolerant,
                        List.of(),
                        List.of(),
                        List.of(),
                        spec.scheduling().hostPorts()),
                spec.priority(),
                spec.priorityClass(),
                spec.scheduler(),
                spec.grace(),
                spec.volumes(),
                spec.traits());
    }
}
