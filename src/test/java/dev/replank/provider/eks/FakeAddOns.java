package dev.replank.provider.eks;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.provider.contract.FakeServer.Answered;
import dev.replank.provider.contract.FakeServer.Asked;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** EKS's add-ons, after the API's reference. The versions are made up in the shape of EKS's, for Kubernetes 1.33 and 1.34. */
public final class FakeAddOns {
    public static final String SECRET = "hunter2-s3cr3t";

    /** The configuration that {@link #installThree} gives. */
    public static final Map<String, String> CONFIGURATIONS = Map.of(
            "vpc-cni",
            "{\"env\":{\"PROXY_PASSWORD\":\"" + SECRET + "\"}}",
            "coredns",
            "replicaCount: 3\n",
            "kube-proxy",
            "{\"mode\":\"ipvs\"}");

    /** What an upgrade to 1.34 makes of those three, as {@link #history} has it. */
    public static final List<String> UPDATES_OF_THREE = List.of(
            "vpc-cni v1.18.6-eksbuild.1 on 1.33",
            "vpc-cni v1.19.2-eksbuild.1 on 1.33",
            "vpc-cni v1.20.4-eksbuild.2 on 1.34",
            "coredns v1.12.3-eksbuild.1 on 1.34",
            "kube-proxy v1.34.0-eksbuild.2 on 1.34");

    /** By add-on and version of Kubernetes, in no order. A star marks the default. */
    private static final Map<String, String> OFFERED = Map.of(
            "vpc-cni 1.33",
                    "v1.19.2-eksbuild.1 v1.20.4-eksbuild.2 *v1.19.5-eksbuild.1 v1.18.6-eksbuild.1 v1.18.2-eksbuild.1 v1.17.1-eksbuild.1",
            "vpc-cni 1.34", "v1.21.0-eksbuild.1 *v1.20.4-eksbuild.2 v1.19.5-eksbuild.1 v1.19.2-eksbuild.1",
            "coredns 1.33", "*v1.12.1-eksbuild.2 v1.12.3-eksbuild.1",
            "coredns 1.34", "v1.12.10-eksbuild.1 *v1.12.3-eksbuild.1 v1.12.1-eksbuild.2",
            "kube-proxy 1.33", "*v1.33.3-eksbuild.4 v1.34.0-eksbuild.2",
            "kube-proxy 1.34", "*v1.34.0-eksbuild.2",
            "adot 1.33", "*v0.117.0-eksbuild.1",
            "adot 1.34", "*v0.131.0-eksbuild.1");

    /** By add-on, the message of the issue that leaves it DEGRADED. */
    public final Map<String, String> issues = new ConcurrentHashMap<>();

    /** By add-on, the issue that its next update brings. */
    public final Map<String, String> issuesAfterUpdate = new ConcurrentHashMap<>();

    /** If not empty, UpdateAddon is refused with this message. */
    volatile String refusal = "";

    private final Map<String, Map<String, String>> installed = new ConcurrentHashMap<>();
    private final List<String> history = new CopyOnWriteArrayList<>();
    private final FakeUpdates updates;

    FakeAddOns(FakeUpdates updates) {
        this.updates = updates;
        install("coredns", "v1.12.1-eksbuild.2");
    }

    public void install(String name, String version) {
        installed.put(name, Map.of("addonName", name, "addonVersion", version));
    }

    /** vpc-cni, which must move before the control plane, coredns and kube-proxy, each with a configuration and a role. */
    public void installThree() {
        Map.of("vpc-cni", "v1.17.1-eksbuild.1", "coredns", "v1.12.1-eksbuild.2", "kube-proxy", "v1.33.3-eksbuild.4")
                .forEach((name, version) -> installed.put(
                        name,
                        Map.of(
                                "addonName",
                                name,
                                "addonVersion",
                                version,
                                "configurationValues",
                                CONFIGURATIONS.get(name),
                                "serviceAccountRoleArn",
                                FakeEks.ROLE)));
    }

    public Map<String, String> versions() {
        return field("addonVersion");
    }

    public Map<String, String> configurations() {
        return field("configurationValues");
    }

    public Map<String, String> roles() {
        return field("serviceAccountRoleArn");
    }

    /** Each update that took effect, in order, as "NAME VERSION on MINOR". */
    public List<String> history() {
        return List.copyOf(history);
    }

    List<String> names() {
        return installed.keySet().stream().sorted().toList();
    }

    Answered describe(String name) {
        String key = FakeUpdates.ofAddOn(name);
        String issue = issues.get(name);
        Map<String, Object> addOn = new HashMap<>(installed.get(name));
        addOn.put(
                "status",
                updates.isBusy(key)
                        ? "UPDATING"
                        : updates.lastFailed(key) ? "UPDATE_FAILED" : issue != null ? "DEGRADED" : "ACTIVE");
        addOn.put(
                "health",
                Map.of(
                        "issues",
                        issue == null
                                ? List.of()
                                : List.of(Map.of("code", "InsufficientNumberOfReplicas", "message", issue))));
        return FakeEks.ok("addon", addOn);
    }

    static List<?> offered(String name, String minor) {
        return marked(name, minor)
                .map(each -> Map.of(
                        "addonName",
                        name,
                        "addonVersions",
                        List.of(Map.of(
                                "addonVersion",
                                each.replace("*", ""),
                                "compatibilities",
                                List.of(Map.of("clusterVersion", minor, "defaultVersion", each.startsWith("*")))))))
                .toList();
    }

    /** AWS does not say that a configuration or a role that the request leaves out is kept, so here it is lost. */
    Answered update(String name, Asked asked, String minor) {
        JsonNode request = asked.json();
        String version = request.path("addonVersion").asText();
        assertThat(request.path("resolveConflicts").asText()).isEqualTo("PRESERVE");
        assertThat(request.has("podIdentityAssociations"))
                .as("an empty list deletes the associations")
                .isFalse();
        if (!refusal.isEmpty()
                || marked(name, minor).noneMatch(each -> each.replace("*", "").equals(version))) {
            return FakeEks.error(
                    400,
                    "InvalidParameterException",
                    refusal.isEmpty() ? "Addon version specified is not supported" : refusal);
        }
        return updates.start(FakeUpdates.ofAddOn(name), "AddonUpdate", asked, () -> {
            Map<String, String> changed = new HashMap<>(Map.of("addonName", name));
            Stream.of("addonVersion", "configurationValues", "serviceAccountRoleArn")
                    .filter(request::has)
                    .forEach(field -> changed.put(field, request.get(field).asText()));
            installed.put(name, changed);
            history.add(name + " " + version + " on " + minor);
            Optional.ofNullable(issuesAfterUpdate.remove(name)).ifPresent(issue -> issues.put(name, issue));
            return List.of();
        });
    }

    private static Stream<String> marked(String name, String minor) {
        return Stream.ofNullable(OFFERED.get(name + " " + minor)).flatMap(all -> Stream.of(all.split(" ")));
    }

    private Map<String, String> field(String field) {
        return installed.values().stream()
                .filter(each -> each.containsKey(field))
                .collect(Collectors.toMap(each -> each.get("addonName"), each -> each.get(field)));
    }
}
