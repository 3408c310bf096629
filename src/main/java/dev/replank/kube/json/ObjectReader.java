package dev.replank.kube.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.model.BadInput;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Meta;
import dev.replank.model.Namespace;
import dev.replank.model.Ref;

/**
 * Turns Kubernetes' JSON into the model's records. Absent fields take the defaults that an API server would give them,
 * so a hand-written dump reads like a live cluster. The records of one reader share what repeats. Thread-safe.
 */
public final class ObjectReader {
    private static final int MOST_SHARED = 200_000;

    private final Interner shared = new Interner(MOST_SHARED);
    private final Quantities quantities = new Quantities();
    private final MetaReader metas = new MetaReader(shared);
    private final NodeReader nodes = new NodeReader(shared, quantities);
    private final PodReader pods = new PodReader(shared, quantities);
    private final WorkloadReader workloads = new WorkloadReader(shared, metas, pods);

    /** Throws {@link BadInput}, naming the object and the field, if a value that replank uses is malformed. */
    public ClusterObject read(Kind kind, JsonNode json) {
        try {
            return read(kind, Field.root("", json));
        } catch (BadInput malformed) {
            throw new BadInput(Field.oneLine(describe(kind, json) + ": " + malformed.getMessage()), malformed);
        }
    }

    private ClusterObject read(Kind kind, Field object) {
        Meta meta = metas.read(kind, object.get("metadata"));
        Field spec = object.get("spec");
        Field status = object.get("status");
        return switch (kind) {
            case NODE -> nodes.node(meta, spec, status);
            case POD -> pods.pod(meta, spec, status);
            case DEPLOYMENT, REPLICA_SET, STATEFUL_SET, DAEMON_SET, REPLICATION_CONTROLLER, JOB ->
                workloads.workload(kind, meta, object);
            case BUDGET -> Policies.budget(meta, object);
            case QUOTA -> Policies.quota(meta, spec, quantities);
            case SERVICE -> Networking.service(meta, spec, status);
            case NETWORK_POLICY -> Networking.policy(meta, spec);
            case CLAIM -> Storage.claim(meta, spec);
            case VOLUME -> Storage.volume(meta, spec);
            case NAMESPACE -> new Namespace(meta.withLabel(Labels.NAMESPACE_NAME, meta.name()));
            case VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS -> Policies.webhooks(kind, meta, object);
            case AUTOSCALER -> Policies.autoscaler(meta, spec);
            case ATTACHMENT -> Storage.attachment(meta, spec);
            case UPGRADE ->
                UpgradeJson.read(meta, object.get("metadata").get("generation").count(0), spec, status);
        };
    }

    private static String describe(Kind kind, JsonNode json) {
        JsonNode metadata = json.path("metadata");
        String name = metadata.path("name").asText("");
        String namespace = MetaReader.namespace(kind, metadata.path("namespace").asText(""));
        return name.isEmpty()
                ? kind.title() + " with no name"
                : Ref.of(kind, namespace, name).toString();
    }
}
