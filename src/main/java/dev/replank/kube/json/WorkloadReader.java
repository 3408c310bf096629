package dev.replank.kube.json;

import com.fasterxml.jackson.databind.node.MissingNode;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Selector;
import dev.replank.model.Share;
import dev.replank.model.Workload;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/** Reads the six kinds that make pods from a template. */
final class WorkloadReader {
    private static final Share DEFAULT_SURGE = new Share(25, true);
    private static final Field NO_STATUS = Field.root("status", MissingNode.getInstance());

    private final Interner shared;
    private final MetaReader metas;
    private final PodReader pods;

    WorkloadReader(Interner shared, MetaReader metas, PodReader pods) {
        this.shared = shared;
        this.metas = metas;
        this.pods = pods;
    }

    Workload workload(Kind kind, Meta meta, Field object) {
        Field spec = object.get("spec");
        Workload.Template template = template(spec.get("template"), meta.namespace());
        return new Workload(
                kind,
                meta,
                kind == Kind.DAEMON_SET
                        ? 0
                        : spec.get(kind == Kind.JOB ? "parallelism" : "replicas")
                                .count(1),
                shared.of(selector(kind, spec.get("selector"), template)),
                template,
                Duration.ofSeconds(spec.get("minReadySeconds").count(0)),
                shared.of(rollout(kind, object)));
    }

    private Workload.Template template(Field template, String namespace) {
        Map<String, String> labels = metas.labels(template.get("metadata"));
        return new Workload.Template(
                labels,
                metas.annotations(template.get("metadata")),
                shared.text(template.get("spec").get("nodeName")),
                pods.spec(template.get("spec"), NO_STATUS, namespace, labels));
    }

    private static Selector selector(Kind kind, Field selector, Workload.Template template) {
        if (kind != Kind.REPLICATION_CONTROLLER) {
            return Selectors.ofLabels(selector);
        }
        Selector read = selector.isEmpty() ? Selector.of(template.labels()) : Selectors.ofMap(selector);
        return read.equals(Selector.EVERYTHING) ? Selector.NOTHING : read;
    }

    private static Workload.Rollout rollout(Kind kind, Field object) {
        Field spec = object.get("spec");
        Field status = object.get("status");
        boolean unobserved = status.get("observedGeneration").number(Long.MAX_VALUE)
                < object.get("metadata").get("generation").number(0);
        if (kind != Kind.DEPLOYMENT) {
            boolean ordered = kind == Kind.STATEFUL_SET
                    && !spec.get("podManagementPolicy").is("Parallel");
            return new Workload.Rollout(false, Share.of(0), ordered, unobserved, false);
        }
        Field strategy = spec.get("strategy");
        Field progressing = status.get("conditions").find("type", "Progressing");
        return new Workload.Rollout(
                strategy.get("type").is("Recreate"),
                Objects.requireNonNullElse(
                        strategy.get("rollingUpdate").get("maxSurge").share(), DEFAULT_SURGE),
                false,
                unobserved,
                spec.get("paused").flag() || progressing.get("reason").is("ProgressDeadlineExceeded"));
    }
}
