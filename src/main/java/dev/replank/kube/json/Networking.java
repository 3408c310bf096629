package dev.replank.kube.json;

import dev.replank.model.Meta;
import dev.replank.model.NetworkPolicy;
import dev.replank.model.Selector;
import dev.replank.model.Service;
import java.util.ArrayList;
import java.util.List;

/** Reads Services and network policies. */
final class Networking {
    private Networking() {}

    static Service service(Meta meta, Field spec, Field status) {
        boolean selects = !spec.get("selector").isEmpty() && !spec.get("type").is("ExternalName");
        return new Service(
                meta,
                selects ? Selectors.ofMap(spec.get("selector")) : Selector.NOTHING,
                spec.get("ports").list(Networking::port),
                spec.get("type").is("LoadBalancer")
                        && !status.get("loadBalancer").get("ingress").isEmpty());
    }

    static NetworkPolicy policy(Meta meta, Field spec) {
        List<Field> peers = new ArrayList<>();
        spec.get("ingress")
                .items()
                .forEach(rule -> peers.addAll(rule.get("from").items()));
        spec.get("egress").items().forEach(rule -> peers.addAll(rule.get("to").items()));
        Field own = spec.get("podSelector");
        return new NetworkPolicy(
                meta,
                // This selector is not optional, so an absent one is an empty one.
                own.present() ? Selectors.ofLabels(own) : Selector.EVERYTHING,
                peers.stream()
                        .map(peer -> peer.get("podSelector"))
                        .filter(Field::present)
                        .map(Selectors::ofLabels)
                        .toList(),
                peers.stream().anyMatch(peer -> peer.get("namespaceSelector").present()));
    }

    private static Service.Port port(Field port) {
        int number = port.get("port").required().count(0);
        String target = port.get("targetPort").scalar();
        return new Service.Port(
                port.get("name").text(),
                number,
                target.isEmpty() || target.equals("0") ? String.valueOf(number) : target);
    }
}
