package dev.replank.kube.client;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the kubeconfig says of where a cluster is. Any part may be empty.
 *
 * @param cluster the name of the cluster's entry, which a platform's own tool derives from the project, region and name
 * @param arguments those of the credential plugin, which may hold secrets and must not be shown
 * @param environment the plugin's, likewise
 * @param files the kubeconfigs that were merged; none inside a pod
 */
public record KubeconfigContext(
        String context,
        String cluster,
        URI server,
        List<String> arguments,
        Map<String, String> environment,
        List<Path> files) {
    public KubeconfigContext(
            String context, String cluster, URI server, List<String> arguments, Map<String, String> environment) {
        this(context, cluster, server, arguments, environment, List.of());
    }

    /** The word after a flag of the credential plugin, or after its equals sign. */
    public Optional<String> argument(String flag) {
        int at = arguments.indexOf(flag);
        return at >= 0 && at + 1 < arguments.size()
                ? Optional.of(arguments.get(at + 1))
                : arguments.stream()
                        .filter(word -> word.startsWith(flag + "="))
                        .map(word -> word.substring(flag.length() + 1))
                        .findFirst();
    }

    @Override
    public String toString() {
        return context;
    }
}
