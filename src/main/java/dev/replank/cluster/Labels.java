package dev.replank.cluster;

import dev.replank.text.BadInput;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Kubernetes' well-known labels. */
public final class Labels {
    public static final String KARPENTER_POOL = "karpenter.sh/nodepool";
    public static final String HOSTNAME = "kubernetes.io/hostname";
    public static final String ZONE = "topology.kubernetes.io/zone";
    public static final String OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";
    public static final String CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
    public static final String OLD_CONTROL_PLANE = "node-role.kubernetes.io/master";
    public static final String ETCD = "node-role.kubernetes.io/etcd";
    public static final String NO_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers";
    public static final String TEMPLATE_HASH = "pod-template-hash";
    public static final String ROLLOUT_HASH = "rollouts-pod-template-hash";
    public static final String REVISION_HASH = "controller-revision-hash";
    public static final String NAMESPACE_NAME = "kubernetes.io/metadata.name";

    private static final String VALUE = "[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?";
    private static final Pattern PAIR =
            Pattern.compile("((?:[a-z0-9][-a-z0-9.]{0,252}/)?" + VALUE + ")=((?:" + VALUE + ")?)");

    private Labels() {}

    /** Reads {@code KEY=VALUE} pairs. */
    public static Map<String, String> parse(List<String> pairs) {
        Map<String, String> labels = new TreeMap<>();
        for (String pair : pairs) {
            Matcher parts = PAIR.matcher(pair);
            if (!parts.matches()) {
                throw new BadInput("\"" + pair + "\" is not a label, such as blue/green=green.");
            }
            if (labels.put(parts.group(1), parts.group(2)) != null) {
                throw new BadInput("the label " + parts.group(1) + " is given twice. Give it one value.");
            }
        }
        return Collections.unmodifiableMap(labels);
    }

    public static List<String> pairs(Map<String, String> labels) {
        return labels.entrySet().stream()
                .map(label -> label.getKey() + "=" + label.getValue())
                .sorted()
                .toList();
    }
}
