package dev.replank.upgrade.providers;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.DueSurvey;
import dev.replank.provider.Inventory;
import dev.replank.provider.LiveCluster;
import dev.replank.provider.PlatformRecord;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.hooks.HookContext;
import dev.replank.provider.hooks.Hooks;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The providers of one cluster, for one command or one run of the operator. Each is connected, and so loads its SDK,
 * only once it is consulted.
 */
public final class Providers implements AutoCloseable {
    /** What depends on the provider, where the flags are silent. */
    public record Defaults(
            Strategy strategy,
            boolean needsTarget,
            UpgradeSpec.Timeouts timeouts,
            @Nullable Provisioner include) {
        public Defaults(Strategy strategy, boolean needsTarget) {
            this(strategy, needsTarget, UpgradeSpec.Timeouts.DEFAULT, null);
        }
    }

    private record Connected(ProviderSession session, Inventory inventory) {}

    private interface Question<T> {
        T ask() throws InterruptedException;
    }

    private final Provider main;
    private final ProviderRoutes routes;
    private final ProviderChecks checks;
    private final ProviderConfig config;
    private final @Nullable Connection connection;
    private final Supplier<View> nodes;
    private final Map<Provider, Connected> connected = new HashMap<>();
    private final Map<String, Provider> latePools = new HashMap<>();
    private final List<String> notices = new CopyOnWriteArrayList<>();
    private @Nullable LiveCluster cluster;
    private @Nullable DueSurvey survey;

    /** The connection is null for a dump. */
    Providers(ProviderRoutes routes, ProviderConfig config, @Nullable Connection connection, Supplier<View> nodes) {
        this.main = routes.main();
        this.routes = routes;
        this.checks = new ProviderChecks(routes, config, connection, nodes);
        this.config = config;
        this.connection = connection;
        this.nodes = nodes;
        for (Provider provider : routes.named()) {
            if (provider instanceof CloudProvider
                    && connection != null
                    && routes.machinesOf(provider).isEmpty()) {
                throw new BadInput("no node of context " + connection.contextName() + " looks like one of "
                        + provider.title() + ". Check the context and --platform.");
            }
        }
    }

    public Provider main() {
        return main;
    }

    public Defaults defaults() {
        return new Defaults(
                main.defaultStrategy(routes.machinesOf(main)),
                connection == null || !main.knowsWhatIsOutdated(),
                main.defaultTimeouts(routes.machinesOf(main)),
                main.manager());
    }

    /** Throws {@link BadInput} for what a provider cannot do. It asks no platform. */
    public void validate(UpgradeSpec spec) {
        checks.validate(spec);
    }

    /**
     * Asks each provider about the spec.
     *
     * @param onlyPlans whether the answer is for a plan alone, which may do without a platform that cannot be asked
     */
    public ProviderReport consult(UpgradeSpec spec, boolean onlyPlans) {
        DueSurvey found = survey(spec, onlyPlans);
        Map<Provider, Inventory> inventories = new LinkedHashMap<>();
        Stream.concat(routes.named().stream(), routes.included(spec).values().stream())
                .distinct()
                .forEach(provider -> inventories.put(provider, inventoryOf(provider, spec, onlyPlans)));
        Map<String, Provider> byPool = routes.ofPools(spec);
        Map<String, Set<Capability>> ofPools = new HashMap<>();
        byPool.forEach((pool, provider) -> ofPools.put(pool, capabilitiesOf(provider, spec)));
        Set<Capability> ofCluster = capabilitiesOf(main, spec);
        if (ofPools.values().stream().anyMatch(each -> each.contains(Capability.RESTORE))) {
            ofCluster.add(Capability.RESTORE);
        }
        Pools pools = new Pools(spec.scope().poolLabel());
        List<Inventory.Group> groups = inventories.values().stream()
                .flatMap(each -> each.groups().stream())
                .toList();
        Map<String, Duration> longestUpdates = groups.stream()
                .collect(Collectors.toMap(Inventory.Group::name, Inventory.Group::longestUpdate, Durations::longer));
        List<Finding> findings = new ArrayList<>(checks.betterByFollow(spec));
        findings.addAll(checks.shortLimits(spec, defaults().timeouts()));
        findings.addAll(found.findings());
        inventories.values().forEach(each -> findings.addAll(each.findings()));
        return new ProviderReport(
                inventories.entrySet().stream()
                        .filter(each -> !each.getValue().where().isEmpty())
                        .map(each ->
                                each.getKey().title() + ", " + each.getValue().where())
                        .collect(Collectors.joining("; ")),
                new Capabilities(ofCluster, ofPools, longestUpdates),
                findings,
                groups,
                node -> driftOf(node, byPool.getOrDefault(pools.groupOf(node), main)),
                found.due());
    }

    /** Connects for a run that is about to begin. It refuses an upgrade that began with what this run lacks. */
    public CallRouter open(UpgradeSpec spec) {
        validate(spec);
        Connection live = Objects.requireNonNull(connection);
        PlatformRecord record = checks.recordOfRun();
        boolean rollback = spec.controls().rollback();
        record.requireAbleToCarryOn(live, rollback);
        checks.refuseIfBetterByFollow(spec);
        ProviderReport providerReport = consult(spec, false);
        connected.values().forEach(each -> each.session().requireAbleToRun());
        Map<String, ProviderSession> sessions = new HashMap<>();
        routes.ofPools(spec)
                .forEach((pool, provider) ->
                        sessions.put(pool, connect(provider, spec).session()));
        LiveCluster access = cluster(spec);
        CallRouter router = new CallRouter(
                connect(main, spec).session(),
                sessions,
                pool -> sessionOfLatePool(pool, spec),
                Map.of(),
                providerReport,
                access,
                () -> record.keep(live, access.notes(), rollback, config));
        return config.hooks() == null
                ? router
                : router.with(new Hooks(config.hooks()).in(HookContext.of(live, config)));
    }

    public AvailableVersions available(UpgradeSpec spec) {
        return ask(main, connect(main, spec).session()::available);
    }

    /** What the providers had to tell the user during the run. */
    public List<String> notices() {
        return notices.stream().distinct().toList();
    }

    @Override
    public void close() {
        connected.values().forEach(each -> each.session().close());
    }

    /** Karpenter may launch an outdated node in a NodePool that was empty. The answer outlasts that node. Calls ask from their own threads. */
    private synchronized @Nullable ProviderSession sessionOfLatePool(String pool, UpgradeSpec spec) {
        if (spec.scope().include().isEmpty()) {
            return null;
        }
        Pools pools = new Pools(spec.scope().poolLabel());
        List<Machine> members = cluster(spec).cachedMachines().stream()
                .filter(machine -> pools.groupOf(machine.node()).equals(pool))
                .toList();
        Provider found = routes.includedFor(members, spec);
        if (found != null) {
            latePools.put(pool, found);
        }
        Provider late = latePools.get(pool);
        return late == null ? null : connect(late, spec).session();
    }

    private static UpgradeSpec specFor(Provider provider, UpgradeSpec spec) {
        return provider.manager() == null ? spec : spec.forIncluded();
    }

    private Set<Capability> capabilitiesOf(Provider provider, UpgradeSpec spec) {
        Set<Capability> capabilities = new HashSet<>(provider.capabilities(spec, config));
        Strategy strategy = specFor(provider, spec).rollingUpdate().strategy();
        if (strategy != Strategy.SURGE && strategy != Strategy.BLUE_GREEN) {
            capabilities.remove(Capability.RESTORE);
        }
        Connected asked = connected.get(provider);
        if (asked == null || !asked.inventory().replacesBastions()) {
            capabilities.remove(Capability.REPLACE_BASTIONS);
        }
        return capabilities;
    }

    private DriftStatus driftOf(Node node, Provider provider) {
        if (!(provider instanceof CloudProvider cloud)) {
            return DriftStatus.NONE;
        }
        DriftStatus byLabels = cloud.driftOf(node);
        Connected asked = connected.get(provider);
        return asked == null
                ? byLabels
                : asked.inventory()
                        .drift()
                        .getOrDefault(node.uid(), byLabels == DriftStatus.NONE ? DriftStatus.CURRENT : byLabels);
    }

    private Inventory inventoryOf(Provider provider, UpgradeSpec spec, boolean onlyPlans) {
        if (!(provider instanceof CloudProvider)) {
            return onlyPlans
                    ? provider.offlineInventory(spec, nodes)
                    : connect(provider, spec).inventory();
        }
        try {
            return connection == null
                    ? notAsked(provider, "a dump does not say.")
                    : connect(provider, spec).inventory();
        } catch (ProviderError | BadInput error) {
            // With no version, with an image or by drift, only the platform can tell which nodes are outdated.
            if (!onlyPlans
                    || spec.target().equals(UpgradeSpec.Target.NONE)
                    || spec.target().drifted()
                    || !spec.target().image().isEmpty()) {
                throw error;
            }
            return notAsked(provider, String.valueOf(error.getMessage()));
        }
    }

    private Connected connect(Provider provider, UpgradeSpec spec) {
        return connected.computeIfAbsent(provider, unused -> {
            Connection live = Objects.requireNonNull(connection);
            Map<String, Provider> byPool = routes.ofPools(spec);
            ProviderSession session = provider.connect(new ProviderContext(
                    live,
                    live.invocation(),
                    specFor(provider, spec),
                    config,
                    System.getenv(),
                    routes.machinesOf(provider),
                    pool -> byPool.getOrDefault(pool, main).equals(provider),
                    cluster(spec),
                    notices::add));
            try {
                return new Connected(session, ask(provider, session::inventory));
            } catch (RuntimeException e) {
                session.close();
                throw e;
            }
        });
    }

    /** It is made once, so that the run takes the nodes that its plan showed. */
    private DueSurvey survey(UpgradeSpec spec, boolean onlyPlans) {
        if (survey == null) {
            Map<String, Provider> byPool = routes.ofPools(spec);
            survey = DueSurvey.of(spec, config, connection, nodes, pool -> byPool.getOrDefault(pool, main), onlyPlans);
        }
        return survey;
    }

    private LiveCluster cluster(UpgradeSpec spec) {
        if (cluster == null) {
            cluster = new LiveCluster(
                    Objects.requireNonNull(connection),
                    spec,
                    survey(spec, false).due());
        }
        return cluster;
    }

    private static Inventory notAsked(Provider provider, String why) {
        String message = provider.title() + " was not asked about its versions, pools or add-ons: " + why;
        String fix = "Plan against the cluster itself, with the platform's credentials.";
        Finding notChecked = Finding.warning(FindingCode.NOT_CHECKED, Ref.PLATFORM, message, fix);
        return new Inventory("by the nodes' labels", Map.of(), List.of(), List.of(notChecked));
    }

    private static <T> T ask(Provider provider, Question<T> question) {
        try {
            return question.ask();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ProviderError.terminal("interrupted while asking " + provider.title() + ".");
        }
    }
}
