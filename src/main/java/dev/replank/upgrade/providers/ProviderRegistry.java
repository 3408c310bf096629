package dev.replank.upgrade.providers;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConventions;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.NoneProvider;
import dev.replank.provider.OtherPlatforms;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.anthos.AnthosProvider;
import dev.replank.provider.asg.AsgProvider;
import dev.replank.provider.asg.KopsProvider;
import dev.replank.provider.eks.EksProvider;
import dev.replank.provider.gke.GkeProvider;
import dev.replank.provider.hooks.Hooks;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.provider.iks.IksProvider;
import dev.replank.provider.karpenter.GracePeriods;
import dev.replank.provider.karpenter.KarpenterProvider;
import dev.replank.provider.kubeadm.KubeadmProvider;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The providers that a run can choose from. */
public record ProviderRegistry(List<Provider> providers) {
    /** A new provider takes one line here. Detection tries them in order, and Anthos' nodes carry GKE's label too. */
    public static final ProviderRegistry BUILT_IN = new ProviderRegistry(List.of(
            new HooksProvider(),
            new KubeadmProvider(),
            new NoneProvider(),
            new AnthosProvider(),
            new GkeProvider(),
            new EksProvider(),
            new KopsProvider(),
            new IksProvider(),
            new AsgProvider(),
            new KarpenterProvider()));

    /** Gives the rules every platform's labels. */
    public static final class Conventions implements NodeConventions.Source {
        @Override
        public List<NodeConventions> all() {
            return Stream.<NodeConventions>concat(BUILT_IN.providers().stream(), Stream.of(new OtherPlatforms()))
                    .toList();
        }
    }

    public List<String> names() {
        return providers.stream().map(Provider::name).toList();
    }

    public List<CloudProvider> clouds() {
        return providers.stream()
                .filter(CloudProvider.class::isInstance)
                .map(CloudProvider.class::cast)
                .toList();
    }

    /** Every tool whose drain can be simulated. */
    public List<Drainer> drainers() {
        Stream<Drainer> ofClouds = clouds().stream().flatMap(cloud -> Stream.ofNullable(cloud.drainer()));
        return Stream.of(ofClouds, OtherPlatforms.DRAINERS.stream(), Stream.of(Drainer.KUBECTL))
                .flatMap(each -> each)
                .toList();
    }

    public Drainer drainerNamed(String name) {
        return drainers().stream()
                .filter(drainer -> drainer.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new BadInput("\"" + name + "\" is not a known drainer. Use one of: "
                        + drainers().stream().map(Drainer::name).collect(Collectors.joining(", ")) + "."));
    }

    /** The tool that usually drains this node, by the node's labels. Karpenter comes first, as it runs on the others too. */
    public Drainer drainerOf(Node node) {
        Drainer other = KarpenterProvider.owns(node) ? KarpenterProvider.DRAINER : OtherPlatforms.drainerOf(node);
        return other != null
                ? other
                : clouds().stream()
                        .filter(cloud -> cloud.recognizes(Machine.of(node)))
                        .flatMap(cloud -> Stream.ofNullable(cloud.drainer()))
                        .findFirst()
                        .orElse(Drainer.KUBECTL);
    }

    /** By the node's name, each drainer that the cluster sets to differ from {@link #drainerOf}. */
    public Map<String, Drainer> drainersByNode(Connection connection, View view) {
        return view.nodes().stream().anyMatch(KarpenterProvider::owns) ? GracePeriods.drainers(connection) : Map.of();
    }

    /** The provider that the config names; null if it is to be detected. Hooks that are only gates name none. */
    public @Nullable Provider named(ProviderConfig config) {
        if (config.platform() != null) {
            return named(config.platform());
        }
        return config.hooks() != null && !new Hooks(config.hooks()).areOnlyGates() ? named(HooksProvider.NAME) : null;
    }

    /** The providers of a live cluster. */
    public Providers resolve(ProviderConfig config, Connection connection) {
        return resolve(
                config,
                named(config),
                Machine.list(connection),
                connection,
                () -> new Lister(connection).read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE)));
    }

    /** The providers of a dump, which can plan but not run. With an empty store, they only validate a spec. */
    public Providers resolve(ProviderConfig config, View dump) {
        return resolve(
                config, named(config), dump.nodes().stream().map(Machine::of).toList(), null, () -> dump);
    }

    private Providers resolve(
            ProviderConfig config,
            @Nullable Provider named,
            List<Machine> machines,
            @Nullable Connection connection,
            Supplier<View> nodes) {
        Provider main = named != null
                ? named
                : clouds().stream()
                        .filter(cloud -> machines.stream().anyMatch(cloud::isDetectedBy))
                        .map(Provider.class::cast)
                        .findFirst()
                        .orElseGet(() -> named(HooksProvider.NAME));
        Map<String, Provider> byPool = new TreeMap<>();
        config.platformByPool().forEach((pool, name) -> byPool.put(pool, named(name)));
        return new Providers(new ProviderRoutes(main, byPool, providers, machines), config, connection, nodes);
    }

    private Provider named(String name) {
        return providers.stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new BadInput(
                        "\"" + name + "\" is not a known platform. Use one of: " + String.join(", ", names()) + "."));
    }
}
