package dev.replank.kube.json;

import dev.replank.model.Attachment;
import dev.replank.model.Claim;
import dev.replank.model.Labels;
import dev.replank.model.Meta;
import dev.replank.model.NodeAffinity;
import dev.replank.model.Requirement;
import dev.replank.model.Selector;
import dev.replank.model.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads persistent volumes and their claims. */
final class Storage {
    private static final String REGION = "topology.kubernetes.io/region";
    private static final String OLD_REGION = "failure-domain.beta.kubernetes.io/region";
    private static final List<String> TOPOLOGY = List.of(Labels.ZONE, Labels.OLD_ZONE, REGION, OLD_REGION);
    private static final Map<String, String> RENAMED = Map.of(Labels.OLD_ZONE, Labels.ZONE, OLD_REGION, REGION);

    /** Drivers of local disks name the host by a label of their own, such as {@code topology.topolvm.io/node}. */
    private static final Pattern HOST_KEY = Pattern.compile(".*/(hostname|nodename|node)");

    private Storage() {}

    static Claim claim(Meta meta, Field spec) {
        List<String> modes = spec.get("accessModes").texts();
        return new Claim(
                meta, spec.get("volumeName").text(), modes.contains("ReadWriteMany") || modes.contains("ReadOnlyMany"));
    }

    static Attachment attachment(Meta meta, Field spec) {
        return new Attachment(
                meta,
                spec.get("nodeName").text(),
                spec.get("source").get("persistentVolumeName").text());
    }

    static Volume volume(Meta meta, Field spec) {
        NodeAffinity affinity = Selectors.ofNodes(spec.get("nodeAffinity").get("required"));
        boolean namesHost = affinity.terms().stream()
                .flatMap(term -> term.requirements().stream())
                .filter(each -> each.operator() == Requirement.Operator.IN)
                .anyMatch(each -> each.key().equals(NodeAffinity.NAME)
                        || HOST_KEY.matcher(each.key()).matches());
        return new Volume(
                meta,
                new NodeAffinity(both(affinity.terms(), zoneTerms(meta.labels()))),
                namesHost || spec.get("local").present() || spec.get("hostPath").present());
    }

    /** The scheduler's rule for a volume's zone and region labels, as terms. */
    private static List<Selector> zoneTerms(Map<String, String> labels) {
        List<Selector> terms = List.of();
        for (String key : TOPOLOGY) {
            String label = labels.getOrDefault(key, "");
            if (!label.isEmpty()) {
                // A regional disk lists its zones as a__b.
                List<String> values = List.of(label.split("__", -1));
                List<Selector> ways = new ArrayList<>(List.of(new Selector(List.of(among(key, values)))));
                String newKey = RENAMED.get(key);
                if (newKey != null) {
                    ways.add(new Selector(List.of(absent(key), among(newKey, values))));
                }
                terms = both(terms, ways);
            }
        }
        // A node with none of these labels is taken to be in a cluster of one zone.
        Selector unzoned = new Selector(TOPOLOGY.stream().map(Storage::absent).toList());
        return terms.isEmpty()
                ? terms
                : Stream.concat(terms.stream(), Stream.of(unzoned)).toList();
    }

    /** Terms that hold where one of each list does. An empty list is no constraint. */
    private static List<Selector> both(List<Selector> these, List<Selector> those) {
        if (these.isEmpty() || those.isEmpty()) {
            return these.isEmpty() ? those : these;
        }
        return these.stream().flatMap(one -> those.stream().map(one::and)).toList();
    }

    private static Requirement among(String key, List<String> values) {
        return new Requirement(key, Requirement.Operator.IN, values);
    }

    private static Requirement absent(String key) {
        return new Requirement(key, Requirement.Operator.DOES_NOT_EXIST, List.of());
    }
}
