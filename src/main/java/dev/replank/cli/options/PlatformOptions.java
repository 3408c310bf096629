package dev.replank.cli.options;

import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.upgrade.ProviderRegistry;
import dev.replank.upgrade.Providers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say who makes and removes machines. */
public final class PlatformOptions {

    /** For the help. */
    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return ProviderRegistry.BUILT_IN.names().iterator();
        }
    }

    @Option(
            names = "--platform",
            paramLabel = "NAME",
            description =
                    "Who upgrades machines: ${COMPLETION-CANDIDATES}. A cloud is detected by default; kubeadm works over ssh, and none is for a green pool that exists.",
            completionCandidates = Names.class)
    @Nullable
    String platform;

    @Mixin
    CloudOptions cloud = new CloudOptions();

    @Option(names = "--reboot", description = "With kubeadm: reboot each node once it is drained.")
    boolean reboot;

    @Option(
            names = "--kubeadm-arg",
            paramLabel = "ARG",
            description = "With kubeadm: a flag for kubeadm upgrade, such as --patches=DIR. Repeatable.")
    List<String> kubeadmArgs = new ArrayList<>();

    @Option(
            names = "--hooks",
            paramLabel = "DIR",
            description =
                    "A folder of executables that add, remove and upgrade machines, or that gate a platform's steps.")
    public @Nullable Path hooks;

    @Option(
            names = "--hooks-use-context",
            description = "Make this cluster the current context of each hook's KUBECONFIG. --contexts implies it.")
    boolean hooksUseContext;

    @Mixin
    public SshOptions ssh = new SshOptions();

    /** The provider that the flags name; null if it is to be detected. */
    public @Nullable Provider named() {
        return ProviderRegistry.BUILT_IN.named(config(platform));
    }

    /** Refuses what cannot work on any cluster, before one is read. */
    public void check(SpecOptions options) {
        if (named() == null || named() instanceof CloudProvider) {
            options.checkForAnyPlatform();
        } else {
            Providers providers = resolve(new Store());
            providers.validate(options.spec(providers.defaults()));
        }
    }

    public Providers resolve(Connection connection) {
        return ProviderRegistry.BUILT_IN.resolve(config(platform), connection);
    }

    public Providers resolve(View dump) {
        return ProviderRegistry.BUILT_IN.resolve(config(platform), dump);
    }

    public ProviderConfig config() {
        return config(platform);
    }

    private ProviderConfig config(@Nullable String name) {
        return new ProviderConfig(
                name, Map.of(), hooks, cloud.config(), ssh.login(), reboot, kubeadmArgs, hooksUseContext);
    }
}
