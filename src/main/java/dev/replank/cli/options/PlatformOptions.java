package dev.replank.cli.options;

import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.upgrade.providers.ProviderRegistry;
import dev.replank.upgrade.providers.Providers;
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
            description = "What upgrades the machines: ${COMPLETION-CANDIDATES}. kubeadm works over SSH, and none is "
                    + "for a green pool that exists already. Default: hooks, if --hooks"
                    + " has any for machines; else the cloud that is detected.",
            completionCandidates = Names.class)
    @Nullable
    String platform;

    @Mixin
    CloudOptions cloud = new CloudOptions();

    @Option(names = "--reboot", description = "Reboot each drained node instead of restarting its kubelet.")
    boolean reboot;

    @Option(
            names = "--kubeadm-arg",
            paramLabel = "ARG",
            description = "A flag to pass to kubeadm upgrade, such as --patches=DIR. Repeatable.")
    List<String> kubeadmArgs = new ArrayList<>();

    @Option(
            names = "--hooks",
            paramLabel = "DIR",
            description = "A folder of your executables that add, remove and upgrade machines, or that gate a "
                    + "platform's steps.")
    public @Nullable Path hooks;

    @Option(
            names = "--hooks-use-context",
            description = "Give each hook a KUBECONFIG whose current context is this cluster. --contexts implies it.")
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
