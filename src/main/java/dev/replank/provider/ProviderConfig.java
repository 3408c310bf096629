package dev.replank.provider;

import dev.replank.text.BadInput;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said about who makes and removes machines.
 *
 * @param platform the name of a provider; null to go by the hooks, or else to detect it
 * @param platformByPool the pools that another provider drives, each with that provider's name
 * @param hooks the folder of hooks, if there is one
 * @param hooksUseContext whether a hook's {@code KUBECONFIG} has this cluster as its current context
 */
public record ProviderConfig(
        @Nullable String platform,
        Map<String, String> platformByPool,
        @Nullable Path hooks,
        Cloud cloud,
        Login ssh,
        boolean reboot,
        List<String> kubeadmArgs,
        boolean hooksUseContext) {
    public ProviderConfig(
            @Nullable String platform,
            Map<String, String> platformByPool,
            @Nullable Path hooks,
            Cloud cloud,
            Login ssh,
            boolean reboot,
            List<String> kubeadmArgs) {
        this(platform, platformByPool, hooks, cloud, ssh, reboot, kubeadmArgs, false);
    }

    /** What overrules the detection of where a cluster is. Each is empty unless it was given. */
    public record Cloud(String cluster, String region, String project, String adminKubeconfig, String workspace) {
        public static final Cloud NONE = new Cloud("", "", "", "", "");

        /** As flags. */
        public List<String> arguments() {
            return Stream.of(
                            List.of("--cluster-name", cluster),
                            List.of("--region", region),
                            List.of("--project", project),
                            List.of("--admin-kubeconfig", adminKubeconfig),
                            List.of("--workspace", workspace))
                    .filter(flag -> !flag.get(1).isEmpty())
                    .flatMap(List::stream)
                    .toList();
        }

        void refuse() {
            if (!equals(NONE)) {
                throw new BadInput(
                        arguments().get(0)
                                + " is for a platform such as EKS or GKE, and none drives this cluster. Leave it out, or give --platform.");
            }
        }
    }

    /** How ssh reaches a node. Each is null unless it was given. */
    public record Login(
            @Nullable String user,
            @Nullable Path config,
            @Nullable String address) {
        public static final Login NONE = new Login(null, null, null);
    }

    public static ProviderConfig of(@Nullable String platform, Cloud cloud) {
        return new ProviderConfig(platform, Map.of(), null, cloud, Login.NONE, false, List.of());
    }

    public void refuseKubeadmArgs() {
        if (!kubeadmArgs.isEmpty()) {
            throw new BadInput("--kubeadm-arg is for --platform kubeadm. Leave it out.");
        }
    }
}
