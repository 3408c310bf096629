package dev.replank.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.codec.Json;
import dev.replank.text.Durations;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a kubeconfig's credential plugin, with no shell. Its stderr goes to the user, who may have to follow a link to
 * sign in; its output is a secret and is never quoted.
 *
 * @param folder that of the kubeconfig, where a relative command starts
 */
record ExecPlugin(ExecConfig config, Path folder, Cluster cluster, Duration timeout) implements Supplier<Credential> {
    private static final Logger LOG = LoggerFactory.getLogger(ExecPlugin.class);
    private static final int MAX_OUTPUT_BYTES = 1 << 20;

    /** A browser that the plugin started may keep its stderr open. */
    private static final long STDERR_WAIT_MILLIS = 200;

    @Override
    public Credential get() {
        Moment began = Moment.now();
        Process process = start();
        try {
            // An inherited stderr that nobody reads would hold the plugin, and with it every request.
            Thread relay = new DaemonThreads("plugin")
                    .start(new FutureTask<>(() -> process.getErrorStream().transferTo(System.err)));
            var output = new FutureTask<>(() -> {
                byte[] printed = process.getInputStream().readNBytes(MAX_OUTPUT_BYTES);
                process.waitFor();
                relay.join(STDERR_WAIT_MILLIS);
                return printed;
            });
            new DaemonThreads("plugin").start(output);
            process.getOutputStream().close();
            byte[] printed = output.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            int exit = process.exitValue();
            LOG.debug("credential plugin {}: exit {} in {}ms", config.getCommand(), exit, began.ageMillis());
            if (exit != 0) {
                throw failure("exited with " + exit + ". Sign in again");
            }
            return credential(Reply.JSON.readTree(printed).path("status"));
        } catch (TimeoutException e) {
            throw failure(
                    "did not finish in " + Durations.format(timeout) + ". Run it yourself to see what it waits for");
        } catch (IOException | ExecutionException | DateTimeParseException e) {
            throw failure("did not print an ExecCredential. Check the kubeconfig's exec section");
        } catch (InterruptedException e) {
            throw ClusterError.interrupted();
        } finally {
            List<ProcessHandle> children = process.descendants().toList();
            process.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
        }
    }

    // JDK 22 to 24 have a console even with no terminal. The plugin then inherits replank's stdin.
    @SuppressWarnings("SystemConsoleNull")
    private Process start() {
        String program = Objects.requireNonNullElse(config.getCommand(), "");
        List<String> command = new ArrayList<>();
        command.add(program.contains(File.separator) ? folder.resolve(program).toString() : program);
        command.addAll(arguments(config));
        boolean interactive = System.console() != null && !"Never".equals(config.getInteractiveMode());
        try {
            var terminal = interactive ? ProcessBuilder.Redirect.INHERIT : ProcessBuilder.Redirect.PIPE;
            var builder = new ProcessBuilder(command).redirectError(terminal).redirectInput(terminal);
            builder.environment().putAll(environment(config));
            builder.environment()
                    .put("KUBERNETES_EXEC_INFO", request(interactive).toString());
            return ChildEnvironment.start(builder);
        } catch (IOException | IllegalArgumentException e) {
            throw failure("could not be started. Install it, or correct the kubeconfig's exec section");
        }
    }

    static List<String> arguments(@Nullable ExecConfig config) {
        return config == null || config.getArgs() == null ? List.of() : config.getArgs();
    }

    static Map<String, String> environment(@Nullable ExecConfig config) {
        Map<String, String> variables = new HashMap<>();
        if (config != null && config.getEnv() != null) {
            config.getEnv()
                    .forEach(each -> variables.put(each.getName(), Objects.requireNonNullElse(each.getValue(), "")));
        }
        return variables;
    }

    private ObjectNode request(boolean interactive) {
        ObjectNode request = Json.object(config.getApiVersion(), "ExecCredential");
        ObjectNode spec = request.putObject("spec").put("interactive", interactive);
        if (Boolean.TRUE.equals(config.getProvideClusterInfo())) {
            ObjectNode described = Reply.JSON.valueToTree(cluster);
            for (JsonNode extension : described.path("extensions")) {
                if (extension.path("name").asText().equals("client.authentication.k8s.io/exec")) {
                    described.set("config", extension.get("extension"));
                }
            }
            spec.set("cluster", described.remove(List.of("extensions", "certificate-authority")));
        }
        return request;
    }

    private Credential credential(JsonNode status) {
        String token = status.path("token").asText("");
        String certificate = status.path("clientCertificateData").asText("");
        if (token.isEmpty() && certificate.isEmpty()) {
            throw failure("printed no token and no certificate. Sign in again");
        }
        String expires = status.path("expirationTimestamp").asText("");
        Instant end =
                expires.isEmpty() ? Instant.MAX : OffsetDateTime.parse(expires).toInstant();
        String key = status.path("clientKeyData").asText("");
        return new Credential(token.isEmpty() ? "" : "Bearer " + token, certificate, key, end);
    }

    private ClusterError failure(String what) {
        return new ClusterError("The credential plugin " + config.getCommand() + " " + what + ".");
    }
}
