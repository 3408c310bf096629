package dev.replank.upgrade;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.DueSurvey;
import dev.replank.provider.Inventory;
import dev.replank.provider.LiveCluster;
import dev.replank.provider.OtherPlatforms;
import dev.replank.provider.PlatformRecord;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.hooks.HookContext;
import dev.replank.provider.hooks.Hooks;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.provider.kubeadm.KubeadmArgs;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.LateRollback;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The providers of one cluster, for one command or one run of the operator. The main one drives the control plane, and
 * each pool that has none of its own. Each is connected, and so loads its SDK, only once it is consulted.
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
    private final Map<String, Provider> byPool;
    private final List<Provider> known;
    private final ProviderConfig config;
    private final List<Machine> machines;
    private final @Nullable Connection connection;
    private final Supplier<View> nodes;
    private final Map<Provider, Connected> connected = new HashMap<>();
    private final Map<String, Provider> latePools = new HashMap<>();
    private final List<String> notices = new CopyOnWriteArrayList<>();
    private @Nullable LiveCluster cluster;
    private @Nullable DueSurvey survey;

    /** The connection is null for a dump. */
    Providers(
            Provider main,
            Map<String, Provider> byPool,
            List<Provider> known,
            ProviderConfig config,
            List<Machine> machines,
            @Nullable Connection connection,
            Supplier<View> nodes) {
        this.main = main;
        this.byPool = byPool;
        this.known = known;
        this.config = config;
        this.machines = machines;
        this.connection = connection;
        this.nodes = nodes;
        for (Provider provider : named()) {
            if (provider instanceof CloudProvider
                    && connection != null
                    && machinesOf(provider).isEmpty()) {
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
                main.defaultStrategy(machinesOf(main)),
                connection == null || !main.knowsWhatIsOutdated(),
                main.defaultTimeouts(machinesOf(main)),
                main.manager());
    }

    /** Throws {@link BadInput} for what a provider cannot do. It asks nobody. */
    public void validate(UpgradeSpec spec) {
        if (spec.target().isLateRollback() && connection != null) {
            requireWayBack(spec, connection);
        }
        if (spec.target().addons() && !main.updatesAddOns()) {
            throw new BadInput(
                    "--addons updates the add-ons of EKS, and this cluster's platform is " + main.title()
                            + ". Give --platform eks if it is on EKS. Otherwise leave --addons out, and update add-ons in the hook after-control-plane.");
        }
        if (spec.target().ifRebootRequired() && named().stream().noneMatch(Provider::asksMachines)) {
            throw DueSurvey.cannotAsk(
                    "this cluster's platform is " + main.title(), "Use --older-than, or --image for a newer image.");
        }
        if (spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            refuseForFollow(spec);
        }
        if (main.manager() != null && !spec.scope().include().contains(main.manager())) {
            throw new BadInput("the platform is " + main.name()
                    + ", so the request must include its nodes. Set spec.include to [" + main.manager() + "].");
        }
        if (spec.target().drifted() && !spec.scope().include().contains(Provisioner.KARPENTER)) {
            throw new BadInput(
                    "--drifted takes the nodes that Karpenter calls drifted. Give --platform karpenter or --include karpenter; in an Upgrade, spec.include.");
        }
        if (spec.target().drifted() && connection == null && !machines.isEmpty()) {
            throw new BadInput(
                    "a dump does not say which nodes Karpenter calls drifted. Plan against the cluster itself, or give --replace-all in place of --drifted.");
        }
        for (Provider provider : included(spec).values()) {
            if (provider instanceof CloudProvider cloud) {
                cloud.validate(spec.forIncluded());
            }
        }
        for (Provider provider : named()) {
            provider.validate(spec, config, machinesOf(provider));
            if (spec.target().equals(UpgradeSpec.Target.NONE) && !provider.knowsWhatIsOutdated()) {
                throw new BadInput(Provider.nothingToUpgradeTo(spec) + " "
                        + (connection == null ? Invocation.NONE : connection.invocation()).available()
                        + " lists the versions.");
            }
        }
        if (hookGates().stream().anyMatch(gate -> gate != Capability.AFTER_CONTROL_PLANE)
                && spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            throw new BadInput(
                    "--strategy platform drains no node itself, so it cannot run the hooks before-drain, after-drain or check. Use --strategy blue-green.");
        }
    }

    /**
     * Asks each provider about the spec.
     *
     * @param onlyPlans whether the answer is for a plan alone, which may do without a platform that cannot be asked
     */
    public ProviderReport consult(UpgradeSpec spec, boolean onlyPlans) {
        DueSurvey found = survey(spec, onlyPlans);
        Map<Provider, Inventory> inventories = new LinkedHashMap<>();
        Stream.concat(named().stream(), included(spec).values().stream())
                .distinct()
                .forEach(provider -> inventories.put(provider, inventoryOf(provider, spec, onlyPlans)));
        Map<String, Provider> routes = routes(spec);
        Map<String, Set<Capability>> ofPools = new HashMap<>();
        routes.forEach((pool, provider) -> ofPools.put(pool, capabilitiesOf(provider, spec)));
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
        List<Finding> findings = new ArrayList<>(betterByFollow(spec));
        findings.addAll(shortLimits(spec));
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
                node -> driftOf(node, routes.getOrDefault(pools.groupOf(node), main)),
                found.due());
    }

    /** Connects for a run that is about to begin. It refuses an upgrade that began with what this run lacks. */
    public CallRouter open(UpgradeSpec spec) {
        validate(spec);
        Connection live = Objects.requireNonNull(connection);
        PlatformRecord record = recordOfRun();
        boolean rollback = spec.controls().rollback();
        record.requireAbleToCarryOn(live, rollback);
        refuseForFollow(spec);
        ProviderReport providerReport = consult(spec, false);
        connected.values().forEach(each -> each.session().requireAbleToRun());
        Map<String, ProviderSession> sessions = new HashMap<>();
        routes(spec)
                .forEach((pool, provider) ->
                        sessions.put(pool, connect(provider, spec).session()));
        LiveCluster access = cluster(spec);
        CallRouter router = new CallRouter(
                connect(main, spec).session(),
                sessions,
                pool -> sessionOfLatePool(pool, spec),
                Map.of(Capability.REPLAN, new ReplanGate(live, spec, providerReport)),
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

    /** Where hooks are assumed only for want of a provider, the pools that AKS or Cluster API would upgrade. */
    private List<Finding> betterByFollow(UpgradeSpec spec) {
        if (!(main instanceof HooksProvider) || config.hooks() != null) {
            return List.of();
        }
        List<Node> own = machines.stream()
                .map(Machine::node)
                .filter(node -> !byPool.containsKey(new Pools(spec.scope().poolLabel()).groupOf(node)))
                .toList();
        return OtherPlatforms.betterByFollow(
                own, spec, connection == null ? nodes.get().invocation() : connection.invocation());
    }

    private void refuseForFollow(UpgradeSpec spec) {
        for (Finding first : betterByFollow(spec)) {
            throw new BadInput("replank cannot upgrade pool " + first.object().name() + " itself. " + first.message()
                    + " " + first.fix());
        }
    }

    /** A manifest has the resource's defaults on every platform, where a command gets the platform's. */
    private List<Finding> shortLimits(UpgradeSpec spec) {
        Map<String, Function<UpgradeSpec.Timeouts, Duration>> limits = Map.of(
                "nodeTimeout", UpgradeSpec.Timeouts::node, "controlPlaneTimeout", UpgradeSpec.Timeouts::controlPlane);
        List<Finding> found = new ArrayList<>();
        limits.forEach((field, limit) -> {
            Duration given = limit.apply(spec.timeouts());
            Duration needed = limit.apply(defaults().timeouts());
            if (given.equals(limit.apply(UpgradeSpec.Timeouts.DEFAULT)) && !given.equals(needed)) {
                found.add(Finding.warning(
                        FindingCode.PLATFORM_RISK,
                        new Ref("Limit", "", field),
                        "It is " + Durations.format(given) + ", and " + main.title()
                                + " may take longer, which would halt the run.",
                        "Set it to " + Durations.format(needed) + "."));
            }
        });
        return found;
    }

    /** By pool, the providers of the nodes that the spec includes. */
    private Map<String, Provider> included(UpgradeSpec spec) {
        Pools pools = new Pools(spec.scope().poolLabel());
        Map<String, Provider> included = new TreeMap<>();
        for (Provider provider : known) {
            if (isIncluded(provider, spec)) {
                machinesOf(provider).forEach(machine -> included.put(pools.groupOf(machine.node()), provider));
            }
        }
        return included;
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
        for (Provider provider : known) {
            if (provider instanceof CloudProvider cloud
                    && isIncluded(provider, spec)
                    && !members.isEmpty()
                    && members.stream().allMatch(cloud::recognizes)) {
                latePools.put(pool, provider);
            }
        }
        Provider late = latePools.get(pool);
        return late == null ? null : connect(late, spec).session();
    }

    private static boolean isIncluded(Provider provider, UpgradeSpec spec) {
        return provider.manager() != null && spec.scope().include().contains(provider.manager());
    }

    private static UpgradeSpec specFor(Provider provider, UpgradeSpec spec) {
        return provider.manager() == null ? spec : spec.forIncluded();
    }

    /** Those that the flags name, or that were detected. */
    private List<Provider> named() {
        return Stream.concat(Stream.of(main), byPool.values().stream())
                .distinct()
                .toList();
    }

    /** A green pool has the provider of its blue pool. */
    private Map<String, Provider> routes(UpgradeSpec spec) {
        Map<String, Provider> routes = new HashMap<>(byPool);
        if (spec.isBlueGreen()) {
            byPool.forEach((pool, provider) -> routes.putIfAbsent(spec.green().nameBeside(pool), provider));
        }
        included(spec).forEach(routes::putIfAbsent);
        return routes;
    }

    /** Where the main provider drives the control plane alone, the other machines tell it where the cluster is. */
    private List<Machine> machinesOf(Provider provider) {
        if (!(provider instanceof CloudProvider cloud)) {
            return List.of();
        }
        List<Machine> own = machines.stream().filter(cloud::recognizes).toList();
        return own.isEmpty() && provider.equals(main)
                ? machines.stream().filter(cloud::mayHostControlPlaneOf).toList()
                : own;
    }

    private Set<Capability> hookGates() {
        if (config.hooks() == null) {
            return Set.of();
        }
        Hooks hooks = new Hooks(config.hooks());
        hooks.require(Set.of());
        return hooks.gates();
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
            Map<String, Provider> routes = routes(spec);
            ProviderSession session = provider.connect(new ProviderContext(
                    live,
                    live.invocation(),
                    specFor(provider, spec),
                    config,
                    System.getenv(),
                    machinesOf(provider),
                    pool -> routes.getOrDefault(pool, main).equals(provider),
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
            Map<String, Provider> routes = routes(spec);
            survey = DueSurvey.of(spec, config, connection, nodes, pool -> routes.getOrDefault(pool, main), onlyPlans);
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

    /** Only hooks and kubeadm give a node whatever version and image they are asked for. */
    private void requireWayBack(UpgradeSpec spec, Connection live) {
        LateRollback rollback = LateRollback.askedBy(new Lister(live).read(Set.of(), Set.of(Kind.UPGRADE)), spec);
        if (rollback == null) {
            return;
        }
        for (UpgradeStatus.Pool pool : rollback.ownPools()) {
            if (byPool.getOrDefault(pool.name(), main) instanceof CloudProvider cloud) {
                throw new BadInput(
                        rollback.finished().ref() + " cannot be rolled back, as " + cloud.title()
                                + " makes the machines of pool " + pool.name()
                                + " only as it is set up now. Before it, " + LateRollback.whatRan(rollback.finished())
                                + ". If the pool has a template, put the old image back there and upgrade again. Never lower the cluster's version.");
            }
        }
        recordOfRun().requireAbleToTakeBack(live, rollback.finished());
    }

    private PlatformRecord recordOfRun() {
        return new PlatformRecord(
                main.name(),
                byPool.entrySet().stream()
                        .map(each -> each.getKey() + "=" + each.getValue().name())
                        .toList(),
                hookGates().stream().map(Words::of).sorted().toList(),
                new KubeadmArgs(config.kubeadmArgs()).namesForEveryNode());
    }
}
