package dev.replank.rules;

import dev.replank.model.Claim;
import dev.replank.model.HostPort;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Node;
import dev.replank.model.NodeRule;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Spread;
import dev.replank.model.Taint;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.rules.Misfit.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the scheduler could put a new pod like the given one, without preempting anything. */
public final class Fit {
    private final Scene scene;
    private final Pod pod;
    private final List<Volume> volumes;
    private final Neighbours neighbours;
    private final List<SpreadCount> spreads;

    public Fit(Scene scene, Pod pod) {
        this.scene = scene;
        this.pod = pod;
        this.volumes = volumesOf(scene.view(), pod);
        this.neighbours = new Neighbours(scene, pod);
        this.spreads = pod.spec().placement().spreads().stream()
                .map(spread -> new SpreadCount(scene, pod, spread))
                .toList();
    }

    /** The volumes that are bound to its claims. */
    public static List<Volume> volumesOf(View view, Pod pod) {
        List<Volume> volumes = new ArrayList<>(0);
        for (String name : pod.spec().claims()) {
            if (view.get(Ref.of(Kind.CLAIM, pod.namespace(), name)) instanceof Claim claim
                    && view.get(Ref.of(Kind.VOLUME, "", claim.volume())) instanceof Volume volume) {
                volumes.add(volume);
            }
        }
        return volumes;
    }

    /** The nodes that it fits, as the scheduler prefers them. */
    public Stream<Node> nodes() {
        return scene.candidates(pod.spec().placement().nodes()).filter(node -> misfit(node) == null);
    }

    public Optional<Node> best() {
        return nodes().findFirst();
    }

    /** Null if it fits the node. */
    public @Nullable Misfit misfit(Node node) {
        NodeRule rule = pod.spec().placement().nodes();
        if (!rule.selector().matches(node.labels())) {
            return new Misfit(Cause.SELECTOR, "its nodeSelector " + rule.selector());
        }
        if (!rule.affinity().matches(node)) {
            return new Misfit(Cause.SELECTOR, "its node affinity " + rule.affinity());
        }
        Taint taint = rule.repelledBy(node);
        if (taint != null) {
            return new Misfit(Cause.TAINT, "the taint " + taint + ", which it does not tolerate");
        }
        for (Volume volume : volumes) {
            if (!volume.affinity().matches(node)) {
                return new Misfit(Cause.VOLUME, "its volume " + volume.name() + ", which needs " + volume.affinity());
            }
        }
        Misfit social = neighbours.misfit(node);
        if (social != null) {
            return social;
        }
        for (SpreadCount spread : spreads) {
            if (!spread.admits(node)) {
                return new Misfit(Cause.SPREAD, spread.describe());
            }
        }
        for (HostPort port : pod.spec().placement().hostPorts()) {
            if (scene.placedOn(node)
                    .flatMap(other -> other.spec().placement().hostPorts().stream())
                    .anyMatch(port::clashesWith)) {
                return new Misfit(Cause.HOST_PORT, "host port " + port.port() + "/" + port.protocol());
            }
        }
        String lacking = pod.spec().requests().exceeding(scene.freeOn(node));
        return lacking == null ? null : new Misfit(Cause.RESOURCES, lacking);
    }

    /**
     * A spread that could end up broken if the replacement were placed now and the old pods left later, or null. Spread
     * over hosts is not held to this: the drained host is emptied either way.
     *
     * @param after this scene, once the old pods have left
     */
    public @Nullable Spread unbalancedBy(Scene after) {
        for (SpreadCount now : spreads) {
            Spread spread = now.spread();
            if (!spread.topologyKey().equals(Labels.HOSTNAME)) {
                SpreadCount later = new SpreadCount(after, pod, spread);
                int tolerated = Math.max(spread.maxSkew(), later.leastSkewWithOneMore());
                for (Map.Entry<String, NavigableSet<Node>> domain :
                        now.domains().entrySet()) {
                    if (later.skewWithOneMoreIn(domain.getKey()) > tolerated
                            && now.admits(domain.getValue().first())
                            && domain.getValue().stream().anyMatch(node -> misfit(node) == null)) {
                        return spread;
                    }
                }
            }
        }
        return null;
    }
}
