package dev.replank.accuracy;

import dev.replank.api.Capabilities;
import dev.replank.api.HaltReason;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.engine.Action;
import dev.replank.engine.RunEvent;
import dev.replank.engine.Signal;
import dev.replank.engine.Wait;
import dev.replank.engine.loop.Loop;
import dev.replank.engine.loop.World;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.provider.Sessions;
import dev.replank.provider.hooks.Hooks;
import dev.replank.rules.Replicas;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.TestSandbox;
import dev.replank.upgrade.LiveWorld;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Upgrades the sandbox for real, knowing nothing of the plan. Once nothing more can happen in the cluster, it ends the
 * run without sitting out a timeout.
 */
final class RealRun implements World {
    /**
     * @param halt why it stopped short, or empty
     * @param stuck the workloads that it was waiting for then
     * @param dark the workloads that the observer saw lose their last ready pod
     */
    record Result(String halt, Set<String> stuck, Set<String> dark, List<String> log) {
        boolean completed() {
            return halt.isEmpty();
        }
    }

    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    /** Outlasts the scheduler's longest backoff, of 10 s. With {@code -Dquiet=600}, only a timeout ends a run. */
    private static final Duration QUIET = Duration.ofSeconds(Long.getLong("quiet", 12));

    private final KubernetesClient client;
    private final LiveWorld live;

    private final List<String> log = new ArrayList<>();
    private final Set<String> stuck = new TreeSet<>();
    private List<Wait> waits = List.of();
    private Instant lastChange = Instant.now();
    private String halt = "";

    private RealRun(KubernetesClient client, LiveWorld live) {
        this.client = client;
        this.live = live;
    }

    static Result of(TestSandbox sandbox, Connection connection, UpgradeSpec spec) {
        var upgrades = new Upgrades(connection);
        upgrades.install();
        var upgrade = upgrades.create(
                spec.withTimeouts(new UpgradeSpec.Timeouts(TIMEOUT, TIMEOUT, TIMEOUT, Duration.ofHours(1))));
        var hooks = new Hooks(sandbox.hooks().folder());
        try (var observer = sandbox.observeWithoutTraffic();
                var live = new LiveWorld(
                        connection,
                        UpgradeEngine.KINDS,
                        Set.of(),
                        500,
                        call -> Sessions.outcomeOf(hooks, call),
                        null)) {
            Set<String> darkBefore = darkIn(observer.soFar());
            var run = new RealRun(sandbox.client(), live);
            new Loop(run, live.store(), run::observe)
                    .run(new UpgradeEngine(
                            upgrade.name(),
                            new RunnerInfo(connection.serverVersion(), false, Capabilities.ASSUMED, null)));
            Set<String> dark = darkIn(observer.finish());
            dark.removeAll(darkBefore);
            return new Result(run.halt, run.stuck, dark, run.log);
        }
    }

    @Override
    public Instant now() {
        return live.now();
    }

    @Override
    public void start(Action action) {
        live.start(action);
    }

    @Override
    public List<Signal> await(Instant deadline) {
        if (!halt.isEmpty()) {
            return live.await(deadline);
        }

        Instant look = now().plusSeconds(1);
        List<Signal> signals = live.await(deadline.isBefore(look) ? deadline : look);
        if (signals.stream().anyMatch(signal -> !(signal instanceof Signal.Finished))) {
            lastChange = now();
        } else if (signals.isEmpty()
                && !collectOrphans()
                && now().isAfter(lastChange.plus(QUIET))
                && !isAControllerBackingOff()) {
            return List.of(new Signal.Interrupted());
        }
        signals.forEach(this::notePlacement);
        return signals;
    }

    /** A controller that a quota has refused may not try again for minutes, though its pod would be admitted by now. */
    private boolean isAControllerBackingOff() {
        var apps = client.apps();
        return Stream.of(
                        apps.replicaSets().inNamespace("default").list().getItems().stream()
                                .filter(set -> set.getStatus().getReplicas()
                                        < set.getSpec().getReplicas())
                                .map(set -> set.getSpec().getTemplate()),
                        apps.statefulSets().inNamespace("default").list().getItems().stream()
                                .filter(set -> set.getStatus().getReplicas()
                                        < set.getSpec().getReplicas())
                                .map(set -> set.getSpec().getTemplate()),
                        apps.daemonSets().inNamespace("default").list().getItems().stream()
                                .filter(set -> set.getStatus().getCurrentNumberScheduled()
                                        < set.getStatus().getDesiredNumberScheduled())
                                .map(set -> set.getSpec().getTemplate()))
                .flatMap(templates -> templates)
                .anyMatch(this::wouldBeAdmitted);
    }

    private boolean wouldBeAdmitted(PodTemplateSpec template) {
        var pod = new PodBuilder()
                .withNewMetadata()
                .withName("dry-run")
                .endMetadata()
                .withSpec(template.getSpec())
                .build();
        try {
            client.pods().inNamespace("default").resource(pod).dryRun().create();
            return true;
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
            return false;
        }
    }

    /** Kubernetes takes a minute to delete the pods of a deleted node, which count against a quota until then. */
    private boolean collectOrphans() {
        List<Pod> orphans = live.store().all(Kind.POD, Pod.class).stream()
                .filter(pod -> pod.scheduled() && live.store().node(pod.node()) == null)
                .toList();
        orphans.forEach(pod -> client.pods()
                .inNamespace(pod.namespace())
                .withName(pod.name())
                .withGracePeriod(0)
                .delete());
        return !orphans.isEmpty();
    }

    private void notePlacement(Signal signal) {
        if (signal instanceof Signal.Changed changed
                && changed.object() instanceof Pod pod
                && pod.scheduled()
                && live.store().get(pod.ref()) instanceof Pod before
                && !before.scheduled()) {
            log.add(pod.name() + " lands on " + pod.node());
        }
    }

    private void observe(RunEvent event) {
        if (event instanceof RunEvent.Waiting waiting) {
            waits = waiting.waits();
        } else if (event instanceof RunEvent.Began began && !(began.action() instanceof Action.SaveProgress)) {
            log.add(began.action().describe());
        } else if (event instanceof RunEvent.Stopping stopping) {
            halt = stopping.halt().reason() == HaltReason.INTERRUPT
                    ? "stalled"
                    : stopping.halt().message();
            for (Wait wait : waits) {
                var subject = live.store().get(wait.subject());
                stuck.add((subject instanceof Pod pod ? Replicas.ownerOf(live.store(), pod) : wait.subject()).name());
                log.add("STUCK on " + wait.node() + ": " + wait.reason()
                        + (wait.finding() == null ? "" : ": " + wait.finding().message()));
            }
        }
    }

    private static Set<String> darkIn(Observation observation) {
        return observation.workloads().stream()
                .filter(workload -> workload.lowestReady() == 0)
                .map(Observation.Workload::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
