package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.codec.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Asks the API server whether the user may do all that an upgrade does. A review is answered, and never stored. */
public record AccessReview(Connection connection) {
    private static final String REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
    private static final int AT_ONCE = 8;

    /** An empty namespace or name stands for all. */
    private record Permission(String verb, String group, String resource, String namespace, String name) {
        static Permission of(String verb, Kind kind, String subresource) {
            return new Permission(verb, ApiPaths.apiGroup(kind), ApiPaths.resource(kind) + subresource, "", "");
        }

        Permission in(String other) {
            return new Permission(verb, group, resource, other, name);
        }

        String object() {
            return resource + (group.isEmpty() ? "" : "." + group) + (namespace.isEmpty() ? "" : " in " + namespace);
        }
    }

    private static final List<Permission> TO_MOVE_PODS = List.of(
            Permission.of("get", Kind.POD, ""),
            Permission.of("patch", Kind.POD, ""),
            Permission.of("create", Kind.POD, "/eviction"));

    private static final List<Permission> TO_HOLD = Stream.of("create", "patch", "delete")
            .map(verb -> Permission.of(verb, Kind.BUDGET, ""))
            .toList();

    private static final Permission TO_WITHDRAW = Permission.of("patch", Kind.POD, "/status");
    private static final Permission TO_FORCE = Permission.of("delete", Kind.POD, "");

    /**
     * The verbs that the user lacks, by resource.
     *
     * @param watched the kinds that the run follows
     * @param namespaces those with pods to move, for a user whose permissions on pods are given by namespace
     * @throws ClusterError if the server will not say
     */
    public Map<String, List<String>> missingVerbs(Set<Kind> watched, UpgradeSpec spec, Set<String> namespaces) {
        return missing(needed(watched, spec), namespaces);
    }

    /** The same for {@code follow}, which can do without temporary budgets and taints. */
    public Map<String, List<String>> missingToFollow(UpgradeSpec spec, Set<String> namespaces) {
        List<Permission> needed = Stream.concat(TO_MOVE_PODS.stream(), toWatch(Kind.TO_MOVE_PODS))
                .collect(Collectors.toCollection(ArrayList::new));
        if (!spec.safety().withdraw().isZero()) {
            needed.add(TO_WITHDRAW);
        }
        return missing(needed, namespaces);
    }

    /** The same for one resource that has no namespace and is no {@link Kind}. */
    public Map<String, List<String>> missingOn(String group, String resource, List<String> verbs) {
        return missing(
                verbs.stream()
                        .map(verb -> new Permission(verb, group, resource, "", ""))
                        .toList(),
                Set.of());
    }

    public boolean mayMakeBudgets(Set<String> namespaces) {
        return missing(TO_HOLD, namespaces).isEmpty();
    }

    private Map<String, List<String>> missing(List<Permission> needed, Set<String> namespaces) {
        Map<String, List<String>> missing = new LinkedHashMap<>();
        List<Boolean> allowed = new DaemonThreads("review").map(AT_ONCE, needed, this::isAllowed);
        for (int at = 0; at < needed.size(); at++) {
            Permission permission = needed.get(at);
            if (!allowed.get(at) && !isAllowedInEach(permission, namespaces)) {
                missing.computeIfAbsent(permission.object(), unused -> new ArrayList<>())
                        .add(permission.verb());
            }
        }
        return missing;
    }

    private boolean isAllowedInEach(Permission permission, Set<String> namespaces) {
        return (TO_MOVE_PODS.contains(permission)
                        || TO_HOLD.contains(permission)
                        || permission.equals(TO_FORCE)
                        || permission.equals(TO_WITHDRAW))
                && !namespaces.isEmpty()
                && namespaces.stream().map(permission::in).allMatch(this::isAllowed);
    }

    /** The first of these namespaces in which the user may not delete pods. */
    public Optional<String> firstWithoutPodDeletion(Set<String> namespaces) {
        if (isAllowed(TO_FORCE)) {
            return Optional.empty();
        }
        return namespaces.stream().filter(each -> !isAllowed(TO_FORCE.in(each))).findFirst();
    }

    private List<Permission> needed(Set<Kind> watched, UpgradeSpec spec) {
        List<Permission> needed = new ArrayList<>(TO_MOVE_PODS);
        needed.add(Permission.of("get", Kind.NODE, ""));
        needed.add(Permission.of("patch", Kind.NODE, ""));
        if (!spec.safety().withdraw().isZero()) {
            needed.add(TO_WITHDRAW);
        }
        if (spec.safety().onTimeout() == UpgradeSpec.OnTimeout.FORCE) {
            needed.add(TO_FORCE);
        }
        if (spec.rollingUpdate().strategy() == Strategy.SURGE
                || spec.isBlueGreen()
                || !spec.scope().include().isEmpty()) {
            needed.add(Permission.of("delete", Kind.NODE, ""));
        }
        String leaseNamespace = LeaseRecord.namespaceIn(connection);
        for (String verb : List.of("get", "create", "update")) {
            // Authorization does not know the name of an object that is being created.
            String name = verb.equals("create") ? "" : "replank";
            needed.add(new Permission(verb, "coordination.k8s.io", "leases", leaseNamespace, name));
        }
        Stream.of("get", "create", "patch").forEach(verb -> needed.add(Permission.of(verb, Kind.UPGRADE, "")));
        needed.add(Permission.of("patch", Kind.UPGRADE, "/status"));
        if (!connection.get(ApiPaths.group(Kind.UPGRADE)).succeeded()) {
            for (String verb : List.of("create", "patch")) {
                needed.add(new Permission(
                        verb, "apiextensions.k8s.io", "customresourcedefinitions", "", ApiPaths.UPGRADE_CRD));
            }
        }
        toWatch(watched).forEach(needed::add);
        return needed;
    }

    private static Stream<Permission> toWatch(Set<Kind> kinds) {
        return kinds.stream()
                .flatMap(kind -> Stream.of(Permission.of("list", kind, ""), Permission.of("watch", kind, "")));
    }

    private boolean isAllowed(Permission permission) {
        String[] resource = permission.resource().split("/", 2);
        ObjectNode review = Json.object("authorization.k8s.io/v1", "SelfSubjectAccessReview");
        ObjectNode asked = review.withObject("/spec/resourceAttributes").put("verb", permission.verb());
        asked.put("group", permission.group()).put("resource", resource[0]);
        asked.put("subresource", resource.length > 1 ? resource[1] : "");
        asked.put("namespace", permission.namespace()).put("name", permission.name());
        JsonNode answer = connection.post(REVIEWS, review).require("ask what your role allows");
        return answer.at("/status/allowed").asBoolean();
    }
}
