package dev.replank.kube.json;

import dev.replank.model.HostPort;
import dev.replank.model.NodeRule;
import dev.replank.model.Placement;
import dev.replank.model.PodTerm;
import dev.replank.model.Requirement;
import dev.replank.model.Selector;
import dev.replank.model.Spread;
import dev.replank.model.Toleration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads the scheduler's hard rules out of a pod's spec. */
final class Placements {
    private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    private Placements() {}

    static Placement read(Field spec, String namespace, Map<String, String> labels) {
        Field affinity = spec.get("affinity");
        return new Placement(
                new NodeRule(
                        Selectors.ofMap(spec.get("nodeSelector")),
                        Selectors.ofNodes(affinity.get("nodeAffinity").get(REQUIRED)),
                        spec.get("tolerations").list(Placements::toleration)),
                affinity.get("podAffinity").get(REQUIRED).list(term -> term(term, namespace, labels)),
                affinity.get("podAntiAffinity").get(REQUIRED).list(term -> term(term, namespace, labels)),
                spec.get("topologySpreadConstraints").items().stream()
                        .filter(spread -> !spread.get("whenUnsatisfiable").is("ScheduleAnyway"))
                        .map(Placements::spread)
                        .toList(),
                hostPorts(spec));
    }

    private static Toleration toleration(Field toleration) {
        return new Toleration(
                toleration.get("key").text(),
                toleration.get("operator").is("Exists")
                        ? null
                        : toleration.get("value").text(),
                toleration.get("effect").text());
    }

    private static PodTerm term(Field term, String namespace, Map<String, String> labels) {
        Selector selector = Selectors.ofLabels(term.get("labelSelector"));
        selector = narrow(selector, term.get("matchLabelKeys"), Requirement.Operator.IN, labels);
        selector = narrow(selector, term.get("mismatchLabelKeys"), Requirement.Operator.NOT_IN, labels);
        List<String> listed = term.get("namespaces").texts();
        Field others = term.get("namespaceSelector");
        return new PodTerm(
                selector,
                term.get("topologyKey").required().text(),
                listed.isEmpty() && !others.present() ? List.of(namespace) : listed,
                others.present() ? Selectors.ofLabels(others) : null);
    }

    /** The API server does this as it creates a pod, so a pod has had it done and a template has not. */
    private static Selector narrow(
            Selector selector, Field keys, Requirement.Operator operator, Map<String, String> labels) {
        Selector narrowed = selector;
        for (String key : keys.texts()) {
            String value = labels.get(key);
            if (value != null && !selector.mentions(key) && !selector.equals(Selector.NOTHING)) {
                narrowed = narrowed.and(new Selector(List.of(new Requirement(key, operator, List.of(value)))));
            }
        }
        return narrowed;
    }

    private static Spread spread(Field spread) {
        Selector selector = Selectors.ofLabels(spread.get("labelSelector"));
        List<String> keys = spread.get("matchLabelKeys").texts();
        return new Spread(
                // Here alone, the scheduler counts no pod for an empty selector.
                selector.equals(Selector.EVERYTHING) && keys.isEmpty() ? Selector.NOTHING : selector,
                keys,
                spread.get("topologyKey").required().text(),
                spread.get("maxSkew").count(1),
                spread.get("minDomains").count(1),
                !spread.get("nodeAffinityPolicy").is("Ignore"),
                spread.get("nodeTaintsPolicy").is("Honor"));
    }

    private static List<HostPort> hostPorts(Field spec) {
        boolean hostNetwork = spec.get("hostNetwork").flag();
        List<Field> lasting = new ArrayList<>(spec.get("containers").items());
        spec.get("initContainers").items().stream().filter(Demand::isSidecar).forEach(lasting::add);
        List<HostPort> ports = new ArrayList<>();
        for (Field container : lasting) {
            for (Field port : container.get("ports").items()) {
                int number = port.get("hostPort").count(0);
                if (number == 0 && hostNetwork) {
                    number = port.get("containerPort").count(0);
                }
                if (number > 0) {
                    String address = port.get("hostIP").is("0.0.0.0")
                            ? ""
                            : port.get("hostIP").text();
                    ports.add(new HostPort(address, port.get("protocol").text("TCP"), number));
                }
            }
        }
        return List.copyOf(ports);
    }
}
