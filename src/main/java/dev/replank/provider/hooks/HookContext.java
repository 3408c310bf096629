package dev.replank.provider.hooks;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.client.Connection;
import dev.replank.provider.ProviderConfig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells a hook which cluster it runs for.
 *
 * @param name of the kubeconfig's context
 * @param files the kubeconfigs; none inside a pod, where there is no context either
 * @param makesCurrent whether a bare {@code kubectl} in the hook must reach this cluster too
 */
public record HookContext(String name, List<Path> files, boolean makesCurrent) {
    public static HookContext of(Connection connection, ProviderConfig config) {
        List<Path> files = connection.kubeconfigContext().files();
        return new HookContext(files.isEmpty() ? "" : connection.contextName(), files, config.hooksUseContext());
    }

    /** Sets the variables, and returns a file to delete once the hook has ended, or null. */
    @Nullable
    Path addTo(Map<String, String> environment) throws IOException {
        String paths = files.stream()
                .map(file -> file.toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
        environment.put("REPLANK_CONTEXT", name);
        environment.put("REPLANK_KUBECONFIG", paths);
        if (!makesCurrent || files.isEmpty()) {
            return null;
        }
        // The first file that sets a current context decides it, so no credential is copied and no file of the user's
        // changed.
        Path first = Files.createTempFile("replank-context-", ".json");
        ObjectNode config =
                JsonNodeFactory.instance.objectNode().put("apiVersion", "v1").put("kind", "Config");
        Files.writeString(first, config.put("current-context", name).toString());
        environment.put("KUBECONFIG", first + File.pathSeparator + paths);
        return first;
    }
}
