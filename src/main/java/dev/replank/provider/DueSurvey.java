package dev.replank.provider;

import dev.replank.api.DueNodes;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link DueNodes} of a spec. A machine that cannot be asked counts as needing a reboot, and has a finding.
 */
public record DueSurvey(DueNodes due, List<Finding> findings) {

    private static final int MACHINES_AT_ONCE = 8;
    private static final int NODES_NAMED = 5;

    /** The failure is empty if the machine answered. */
    private record Answer(Node node, boolean required, String failure) {}

    /**
     * Takes the record of an upgrade that has begun, and otherwise asks the cluster and its machines.
     *
     * @param connection null for a dump, whose own time the plan fills in
     * @param providerOf by pool
     * @param onlyPlans whether a machine that gives no answer is only warned of
     */
    public static DueSurvey of(
            UpgradeSpec spec,
            ProviderConfig config,
            @Nullable Connection connection,
            Supplier<View> dump,
            Function<String, Provider> providerOf,
            boolean onlyPlans) {
        if (!spec.target().patches()) {
            return new DueSurvey(DueNodes.NONE, List.of());
        }
        View view =
                connection == null ? dump.get() : new Lister(connection).read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE));
        Optional<DueNodes> recorded = view.unfinishedUpgrade()
                .filter(upgrade -> upgrade.spec().sameJobAs(spec))
                .map(upgrade -> upgrade.status().start())
                .map(UpgradeStatus.Start::dueOrNone);
        if (recorded.isPresent()) {
            return new DueSurvey(recorded.get(), List.of());
        }
        Instant asOf = connection == null ? DueNodes.NONE.asOf() : connection.serverTime();
        if (!spec.target().ifRebootRequired() || spec.controls().rollback()) {
            return new DueSurvey(new DueNodes(asOf, Set.of()), List.of());
        }

        Pools pools = new Pools(spec.scope().poolLabel());
        List<Node> nodes = view.nodes().stream()
                .filter(node -> spec.scope().only().covers(node)
                        && Pools.inScope(node, spec.scope())
                        && Pools.leftTo(node, spec.scope()) == null)
                .toList();
        Map<Provider, RebootCheck> checks = new HashMap<>();
        for (Node node : nodes) {
            Provider provider = providerOf.apply(pools.groupOf(node));
            if (!provider.asksMachines()) {
                throw cannotAsk(
                        "pool " + pools.groupOf(node) + " is driven by " + provider.title(),
                        "Name the other pools with --pool, or use --older-than.");
            }
            if (connection != null) {
                checks.computeIfAbsent(provider, unused -> provider.rebootCheck(config, connection));
            }
        }
        List<Answer> answers = new DaemonThreads("reboot-check")
                .map(
                        MACHINES_AT_ONCE,
                        nodes,
                        node -> ask(checks.get(providerOf.apply(pools.groupOf(node))), node, pools.groupOf(node)));

        List<Finding> findings = new ArrayList<>();
        List<String> unasked = new ArrayList<>();
        Set<String> required = new TreeSet<>();
        for (Answer answer : answers) {
            if (answer.required()) {
                required.add(answer.node().name());
            }
            if (!checks.containsKey(providerOf.apply(pools.groupOf(answer.node())))) {
                unasked.add(answer.node().name());
            } else if (!answer.failure().isEmpty()) {
                Finding finding = Finding.blocker(
                        FindingCode.REBOOT_UNKNOWN,
                        answer.node().ref(),
                        "Its machine did not say whether it needs a reboot, and so counts as needing one: "
                                + answer.failure().replaceFirst("\\.$", "") + ".",
                        "Mend that, or leave the node out with -l.");
                findings.add(onlyPlans ? finding.asWarning() : finding);
            }
        }
        if (!unasked.isEmpty()) {
            findings.add(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    Ref.PLATFORM,
                    "These machines were not asked whether they need a reboot, so the plan takes them all: "
                            + Words.some(unasked, NODES_NAMED) + ".",
                    "Plan against the cluster itself, with --platform kubeadm or --hooks DIR."));
        }
        return new DueSurvey(new DueNodes(asOf, required), findings);
    }

    public static BadInput cannotAsk(String cause, String wayOut) {
        return new BadInput(
                "--if-reboot-required asks each machine, which only --platform kubeadm and --hooks can, and " + cause
                        + ". " + wayOut);
    }

    private static Answer ask(@Nullable RebootCheck check, Node node, String pool) {
        try {
            return new Answer(node, check == null || check.isRequired(node, pool), "");
        } catch (ProviderError error) {
            return new Answer(node, true, PlainText.line(String.valueOf(error.getMessage())));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ProviderError.terminal("interrupted while asking " + node.name() + " whether it needs a reboot.");
        }
    }
}
