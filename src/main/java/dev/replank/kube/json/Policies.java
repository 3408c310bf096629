package dev.replank.kube.json;

import dev.replank.model.Autoscaler;
import dev.replank.model.Budget;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Quota;
import dev.replank.model.Ref;
import dev.replank.model.Requirement;
import dev.replank.model.Selector;
import dev.replank.model.Webhooks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the kinds that govern what may happen to pods: budgets, quotas, webhooks and autoscalers. */
final class Policies {
    private Policies() {}

    static Budget budget(Meta meta, Field object) {
        Field spec = object.get("spec");
        Selector selector = Selectors.ofLabels(spec.get("selector"));
        // An empty selector came to mean every pod only with policy/v1.
        boolean selectsNone =
                selector.equals(Selector.EVERYTHING) && object.get("apiVersion").is("policy/v1beta1");
        return new Budget(
                meta,
                selectsNone ? Selector.NOTHING : selector,
                spec.get("minAvailable").share(),
                spec.get("maxUnavailable").share(),
                spec.get("unhealthyPodEvictionPolicy").is("AlwaysAllow"),
                object.get("status").get("disruptionsAllowed").integer(1) <= 0);
    }

    static Quota quota(Meta meta, Field spec, Quantities quantities) {
        Map<String, Long> hard = new HashMap<>();
        quantities.list(spec.get("hard")).forEach((name, amount) -> hard.put(name, Quantities.units(name, amount)));
        List<Requirement> scopes = new ArrayList<>(spec.get("scopes")
                .list(scope -> new Requirement(scope.text(), Requirement.Operator.EXISTS, List.of())));
        scopes.addAll(spec.get("scopeSelector")
                .get("matchExpressions")
                .list(each -> Selectors.requirement(each, "scopeName")));
        return new Quota(meta, Map.copyOf(hard), List.copyOf(scopes));
    }

    static Webhooks webhooks(Kind kind, Meta meta, Field object) {
        return new Webhooks(
                kind,
                meta,
                object.get("webhooks").items().stream()
                        .filter(webhook -> !webhook.get("failurePolicy").is("Ignore"))
                        .map(webhook -> webhook.get("clientConfig").get("service"))
                        .filter(Field::present)
                        .map(service -> Ref.of(
                                Kind.SERVICE,
                                service.get("namespace").text(),
                                service.get("name").text()))
                        .distinct()
                        .toList());
    }

    static Autoscaler autoscaler(Meta meta, Field spec) {
        Field target = spec.get("scaleTargetRef");
        return new Autoscaler(
                meta,
                new Ref(
                        target.get("kind").text(),
                        meta.namespace(),
                        target.get("name").text()),
                spec.get("metrics").items().stream()
                        .flatMap(metric -> Stream.of(metric.get("resource"), metric.get("containerResource")))
                        .anyMatch(resource -> resource.get("name").is("memory")));
    }
}
