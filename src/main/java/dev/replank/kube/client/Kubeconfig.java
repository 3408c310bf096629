package dev.replank.kube.client;

import dev.replank.cluster.Invocation;
import dev.replank.text.BadInput;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cluster as kubectl does. fabric8 parses and merges the files, but every name is checked first, because it
 * would fall back to another context or a default host. No message repeats what a file holds, other than names.
 */
record Kubeconfig(Map<String, String> environment, Path serviceAccount, Duration pluginTimeout) {
    private static final Path SERVICE_ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
    private static final Pattern POSITION = Pattern.compile("line:? (\\d+), column");

    Kubeconfig() {
        this(System.getenv(), SERVICE_ACCOUNT, Duration.ofMinutes(1));
    }

    ServerConfig find(@Nullable Path given, @Nullable String context) {
        String asked = Objects.requireNonNullElse(context, "");
        String host = environment.getOrDefault("KUBERNETES_SERVICE_HOST", "");
        boolean hasNone = given == null && listed().isEmpty() && !Files.exists(usual());
        if (hasNone && asked.isEmpty() && !host.isEmpty() && Files.exists(serviceAccount.resolve("token"))) {
            return inCluster(host);
        }
        return read(files(given), asked, given == null ? List.of() : List.of("--kubeconfig", given.toString()));
    }

    /** In the order of their names, as kubectl lists them. */
    List<String> contexts(@Nullable Path given) {
        var parsed = files(given).stream().flatMap(file -> parse(file).stream()).toList();
        return entries(parsed, file -> file.getContexts())
                .map(each -> each.getName())
                .filter(Kubeconfig::isSet)
                .distinct()
                .sorted()
                .toList();
    }

    private List<Path> files(@Nullable Path given) {
        if (given != null) {
            if (!Files.exists(given)) {
                throw new BadInput("The kubeconfig " + given + " does not exist. Check --kubeconfig.");
            }
            return List.of(given);
        }
        if (!listed().isEmpty()) {
            List<Path> files = Arrays.stream(listed().split(File.pathSeparator, -1))
                    .filter(name -> !name.isEmpty())
                    .map(Path::of)
                    .filter(Files::exists)
                    .toList();
            if (files.isEmpty()) {
                throw new BadInput(
                        "The kubeconfig " + listed() + " does not exist. Check KUBECONFIG, or pass --kubeconfig.");
            }
            return files;
        }
        if (!Files.exists(usual())) {
            throw new BadInput("There is no kubeconfig at " + usual() + ". Pass --kubeconfig or set KUBECONFIG.");
        }
        return List.of(usual());
    }

    private String listed() {
        return environment.getOrDefault("KUBECONFIG", "");
    }

    private Path usual() {
        return Path.of(environment.getOrDefault("HOME", System.getProperty("user.home", "")), ".kube", "config");
    }

    private ServerConfig inCluster(String host) {
        String port = environment.getOrDefault("KUBERNETES_SERVICE_PORT", "443");
        URI server = address((host.contains(":") ? "[" + host + "]" : host) + ":" + port, "KUBERNETES_SERVICE_HOST");
        Config tls = Config.empty();
        tls.setCaCertFile(serviceAccount.resolve("ca.crt").toString());
        try {
            tls.setNamespace(
                    Files.readString(serviceAccount.resolve("namespace")).strip());
        } catch (IOException notMounted) {
            tls.setNamespace("default");
        }
        CredentialCache credentials = CredentialCache.ofTokenFile(serviceAccount.resolve("token"));
        var context = new KubeconfigContext("in-cluster", "", server, List.of(), Map.of());
        return new ServerConfig(tls, Proxies.choose(server, environment), Map.of(), credentials, context);
    }

    private ServerConfig read(List<Path> files, String asked, List<String> flags) {
        Invocation invocation = new Invocation(flags, List.of(), List.of());
        var parsed = files.stream().flatMap(file -> parse(file).stream()).toList();
        String where = files.stream().map(Path::toString).collect(Collectors.joining(", "));
        var current = parsed.stream().map(file -> file.getCurrentContext());
        String name = Stream.concat(Stream.of(asked), current)
                .filter(Kubeconfig::isSet)
                .findFirst()
                .orElseThrow(() ->
                        new BadInput("The kubeconfig " + where + " has no current context. Pass --context, or run "
                                + invocation.kubectl("config", "use-context", "NAME") + "."));
        var context = entries(parsed, file -> file.getContexts())
                .filter(each -> name.equals(each.getName()))
                .flatMap(each -> Stream.ofNullable(each.getContext()))
                .findFirst()
                .orElseThrow(() -> new BadInput("The context \"" + name + "\" is not in " + where + ". See "
                        + invocation.kubectl("config", "get-contexts") + "."));
        String owner = "The context \"" + name + "\" in " + where;
        Cluster cluster = entries(parsed, file -> file.getClusters())
                .filter(each -> Objects.equals(context.getCluster(), each.getName()) && each.getCluster() != null)
                .map(NamedCluster::getCluster)
                .findFirst()
                .filter(each -> isSet(each.getServer()))
                .orElseThrow(() -> new BadInput(owner + " has no cluster with a server. Correct the kubeconfig."));
        AuthInfo user = !isSet(context.getUser())
                ? new AuthInfo()
                : entries(parsed, file -> file.getUsers())
                        .filter(each -> context.getUser().equals(each.getName()))
                        .findFirst()
                        .map(each -> Objects.requireNonNullElseGet(each.getUser(), AuthInfo::new))
                        .orElseThrow(() -> new BadInput(owner + " names the user \"" + context.getUser()
                                + "\", who is not defined. Correct the kubeconfig."));

        // The parser overlooks a merge, which may bring in the user to impersonate or the proxy to use.
        if (context.getAdditionalProperties().containsKey("<<")
                || cluster.getAdditionalProperties().containsKey("<<")
                || user.getAdditionalProperties().containsKey("<<")) {
            throw new BadInput(owner
                    + " has a YAML merge (<<), which replank does not follow. Write it out, as yq 'explode(.)' does.");
        }

        // Left to itself, fabric8 would try plain HTTP for a bare host, and run the plugin with no timeout.
        URI server = address(cluster.getServer(), owner);
        cluster.setServer(server.toString());
        ExecConfig plugin = user.getExec();
        user.setExec(null);
        Config merged = Config.empty();
        KubeConfigUtils.merge(merged, name, parsed.toArray(io.fabric8.kubernetes.api.model.Config[]::new));

        // Like kubectl, send no credential in the clear.
        CredentialCache credentials = server.getScheme().equals("https")
                ? credentials(user, plugin, cluster, merged)
                : CredentialCache.fixed("");
        var described = new KubeconfigContext(
                name,
                context.getCluster(),
                server,
                ExecPlugin.arguments(plugin),
                ExecPlugin.environment(plugin),
                files);
        URI proxy = Proxies.choose(server, cluster.getProxyUrl(), environment);
        return new ServerConfig(merged, proxy, impersonation(user), credentials, described);
    }

    private CredentialCache credentials(AuthInfo user, @Nullable ExecConfig plugin, Cluster cluster, Config merged) {
        File source = KubeConfigUtils.getFileWithNamedAuthInfo(merged.getCurrentContext());
        Path folder = source == null ? Path.of("") : source.toPath().resolveSibling("");
        if (isSet(user.getTokenFile())) {
            return CredentialCache.ofTokenFile(folder.resolve(user.getTokenFile()));
        }
        if (isSet(user.getToken())) {
            return CredentialCache.fixed("Bearer " + user.getToken().strip());
        }
        if (isSet(user.getUsername())) {
            return CredentialCache.fixed(HttpClientUtils.basicCredentials(
                    user.getUsername(), Objects.requireNonNullElse(user.getPassword(), "")));
        }
        if (plugin != null) {
            return new CredentialCache(new ExecPlugin(plugin, folder, cluster, pluginTimeout));
        }
        if (user.getAuthProvider() == null) {
            return CredentialCache.fixed("");
        }
        if (!"oidc".equals(user.getAuthProvider().getName()) || merged.getAuthProvider() == null) {
            throw new BadInput("The kubeconfig uses the auth-provider \""
                    + user.getAuthProvider().getName()
                    + "\", which is not supported. Switch to your platform's exec credential plugin.");
        }
        var entry = new OidcEntry(
                source == null ? folder : source.toPath(),
                merged.getCurrentContext().getContext().getUser());
        return new CredentialCache(new OidcProvider(
                entry, Objects.requireNonNullElse(user.getAuthProvider().getConfig(), Map.of()), environment));
    }

    private static Map<String, List<String>> impersonation(AuthInfo user) {
        if (!isSet(user.getAs())) {
            return Map.of();
        }
        Map<String, List<String>> headers = new HashMap<>();
        headers.put("Impersonate-User", List.of(user.getAs()));
        if (isSet(user.getAsUid())) {
            headers.put("Impersonate-Uid", List.of(user.getAsUid()));
        }
        if (user.getAsGroups() != null) {
            headers.put("Impersonate-Group", user.getAsGroups());
        }
        if (user.getAsUserExtra() != null) {
            user.getAsUserExtra()
                    .forEach((key, values) -> headers.put("Impersonate-Extra-" + ApiPaths.escape(key), values));
        }
        return headers;
    }

    private static Optional<io.fabric8.kubernetes.api.model.Config> parse(Path file) {
        if (Files.isDirectory(file) || !Files.isReadable(file)) {
            throw new BadInput(
                    "The kubeconfig " + file + " cannot be read. Check that it is a file and that you may read it.");
        }
        try {
            if (Files.isRegularFile(file) && Files.readString(file).isBlank()) {
                return Optional.empty();
            }
            return Optional.of(KubeConfigUtils.parseConfig(file.toAbsolutePath().toFile()));
        } catch (IOException | RuntimeException e) {
            // The parser quotes the text around the error, which may be a token, so the cause is not chained.
            throw new BadInput("The kubeconfig " + file + " cannot be parsed" + hint(e)
                    + ". Correct it, or pass another with --kubeconfig.");
        }
    }

    private static String hint(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String message = String.valueOf(cause.getMessage());
            if (message.contains("exceeds the limit")) {
                return ", as it is larger than 3 MB";
            }
            Matcher position = POSITION.matcher(message);
            if (position.find()) {
                return " near line " + position.group(1);
            }
        }
        return "";
    }

    private static URI address(String text, String owner) {
        BadInput invalid = new BadInput(owner + " gives a server that is not an http or https address. Correct it.");
        try {
            URI uri = new URI(text.contains("://") ? text : "https://" + text);
            if (uri.getHost() == null
                    || uri.getPort() > 65535
                    || !List.of("http", "https").contains(uri.getScheme())) {
                throw invalid;
            }
            String path = uri.getPath().replaceAll("/+$", "");
            return new URI(uri.getScheme(), null, uri.getHost(), uri.getPort(), path, null, null);
        } catch (URISyntaxException e) {
            throw invalid;
        }
    }

    private static <F, T> Stream<T> entries(List<F> files, Function<F, @Nullable List<T>> section) {
        return files.stream().map(section).filter(Objects::nonNull).flatMap(List::stream);
    }

    private static boolean isSet(@Nullable String text) {
        return text != null && !text.isEmpty();
    }
}
