package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.kube.codec.Json;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.text.Durations;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Adds and removes machines as NodeClaims. A new one is named after its call, so a call that comes again finds it, and
 * nothing else has to be remembered.
 */
final class NodeClaims {
    /** Of a call's time, this much is kept to take back a NodeClaim that has not registered. */
    private static final Duration TO_TAKE_BACK = Duration.ofSeconds(15);

    private final KarpenterApi api;
    private final ProviderContext context;

    NodeClaims(KarpenterApi api, ProviderContext context) {
        this.api = api;
        this.context = context;
    }

    /** Returns the new node's name once Karpenter has initialized it. */
    String add(Call.AddNode call, CallDeadline whole) throws InterruptedException {
        Duration kept = Durations.shorter(TO_TAKE_BACK, call.timeout().dividedBy(4));
        CallDeadline deadline = new CallDeadline(whole.timeout().minus(kept), whole.beganNanos());
        String name = nameFor(call);
        // Karpenter deletes a NodeClaim for which the cloud has no capacity. The second try takes any instance type.
        for (boolean sameType : List.of(true, false)) {
            deadline.await("a NodeClaim to replace " + call.node(), () -> create(name, call, sameType));
            String node = awaitNode(name, deadline);
            if (!node.isEmpty()) {
                return node;
            }
        }
        throw ProviderError.leftNoMachine("Karpenter deleted NodeClaim " + name
                + " twice before its node was ready, as it does when the cloud has no capacity"
                + " or the node class is not Ready. See why with "
                + context.invocation()
                        .kubectl("get", "events", "-A", "--field-selector", "involvedObject.name=" + name));
    }

    /** A node that Karpenter has taken away by itself needs nothing more. */
    void remove(Call.RemoveNode call, CallDeadline deadline) throws InterruptedException {
        NodeClaim claim = claimOf(
                        call.node(), context.cluster().machine(call.node()).map(Machine::node))
                .orElse(null);
        if (claim == null) {
            return;
        }
        if (!claim.isDeleting()) {
            api.delete(claim);
        }
        deadline.await(
                "Karpenter to terminate " + claim.ref(),
                () -> api.claim(claim.name())
                                .filter(now -> now.uid().equals(claim.uid()))
                                .isPresent()
                        ? Optional.empty()
                        : Optional.of(true));
    }

    /** A name is at most 63 characters long, since providers put it in labels and tags. */
    static String nameFor(Call.AddNode call) {
        String pool = call.pool()
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "-")
                .replaceFirst("^-", "");
        String digest = UUID.nameUUIDFromBytes(call.id().getBytes(StandardCharsets.UTF_8))
                .toString();
        return pool.substring(0, Math.min(pool.length(), 40)) + "-" + digest.substring(digest.length() - 12);
    }

    /** Present once the NodeClaim exists. One call at a time, so that two cannot take the same room under the limits. */
    private synchronized Optional<Boolean> create(String name, Call.AddNode call, boolean sameType)
            throws InterruptedException {
        NodeClaim made = api.claim(name).orElse(null);
        if (made != null) {
            if (made.isDeleting()) {
                throw ProviderError.retryable("an earlier " + made.ref() + " is still being deleted");
            }
            return Optional.of(true);
        }
        Optional<Node> present = context.cluster().machine(call.node()).map(Machine::node);
        Optional<Node> old = present.or(() -> context.machines().stream()
                .map(Machine::node)
                .filter(node -> node.name().equals(call.node()))
                .findFirst());
        Optional<NodeClaim> oldClaim = claimOf(call.node(), present);
        Map<String, String> labels =
                old.map(Node::labels).orElse(call.zone().isEmpty() ? Map.of() : Map.of(Labels.ZONE, call.zone()));
        Resources allocatable = old.map(Node::allocatable).orElse(Resources.NONE);

        KarpenterPool pool = usablePool(labels.getOrDefault(KarpenterProvider.POOL_LABEL, call.pool()));
        if (context.spec().target().to() != null) {
            requireVersion(
                    pool,
                    call.version(),
                    old.filter(node -> !node.kubelet().sameMinor(call.version()))
                            .flatMap(node -> oldClaim));
        }
        if (pool.hasLimits()) {
            JsonNode size = oldClaim.map(NodeClaim::capacity)
                    .orElse(Json.object().put("cpu", allocatable.cpu() + "m").put("memory", allocatable.memory()));
            Optional<String> passed = pool.limitPassedBy(api.claimsOf(pool.name()), List.of(size));
            if (passed.isPresent()) {
                throw ProviderError.retryable(
                        "NodePool " + pool.name() + " has no room: " + passed.get() + ". Raise the limit");
            }
        }
        NodeClaimTemplate template = new NodeClaimTemplate(pool, labels, allocatable);
        api.create(template.write(name, sameType && template.admitsInstanceType()));
        return Optional.of(true);
    }

    private KarpenterPool usablePool(String name) {
        KarpenterPool pool = api.pool(name)
                .orElseThrow(
                        () -> ProviderError.terminal("there is no NodePool " + name + " to make a NodeClaim from."));
        pool.obstacle().ifPresent(obstacle -> {
            throw ProviderError.terminal("NodePool " + name + " " + obstacle.cause() + ".");
        });
        if (!pool.conditions().isTrue("Ready")) {
            throw ProviderError.retryable(
                    "NodePool " + name + " is not Ready" + pool.conditions().why("Ready"));
        }
        return pool;
    }

    /**
     * Karpenter learns of the control plane's version some minutes late, and until then launches the old image. Where the
     * node class does not name its version, the sign is that Karpenter calls the node of another version drifted.
     */
    private void requireVersion(KarpenterPool pool, Version wanted, Optional<NodeClaim> ofOtherVersion) {
        NodeClass nodeClass = api.nodeClassIfReadable(pool)
                .filter(each -> !each.versions().isEmpty())
                .orElse(null);
        if (nodeClass != null && !nodeClass.gives(wanted)) {
            throw ProviderError.retryable(
                    nodeClass.ref() + " still gives " + nodeClass.shownVersions() + ", not " + wanted.majorMinor());
        }
        if (nodeClass == null
                && ofOtherVersion
                        .filter(claim -> !claim.isDrifted() && !claim.isDeleting())
                        .isPresent()) {
            throw ProviderError.retryable(
                    "Karpenter does not call the node drifted, so a new one would get the same image, and not "
                            + wanted.majorMinor() + ". Check the node class");
        }
    }

    /** Empty if Karpenter gives the NodeClaim up. One that has not registered when this fails is taken back. */
    private String awaitNode(String name, CallDeadline deadline) throws InterruptedException {
        try {
            return deadline.await("the node of NodeClaim " + name, () -> {
                NodeClaim claim =
                        api.claim(name).filter(each -> !each.isDeleting()).orElse(null);
                if (claim == null) {
                    return Optional.of("");
                }
                if (claim.isRegistered() && claim.isHeld()) {
                    api.liftHold(claim);
                }
                if (!claim.isInitialized()) {
                    throw ProviderError.retryable(claim.progress());
                }
                return Optional.of(claim.node());
            });
        } catch (ProviderError failed) {
            Optional<NodeClaim> stuck = api.claim(name).filter(claim -> !claim.isRegistered());
            if (stuck.isPresent() && new HeldClaim(api, stuck.get()).settle().isEmpty()) {
                throw ProviderError.leftNoMachine(failed.reason() + ". The NodeClaim has been deleted");
            }
            throw failed;
        }
    }

    /** A registered Node names its NodeClaim as its owner, which saves a list of them all. */
    private Optional<NodeClaim> claimOf(String name, Optional<Node> node) {
        return node.flatMap(each -> each.meta().owners().stream()
                        .filter(owner -> owner.kind().equals("NodeClaim"))
                        .findFirst())
                .flatMap(owner -> api.claim(owner.name()))
                .or(() -> api.claims().stream()
                        .filter(claim -> claim.node().equals(name))
                        .findFirst());
    }
}
