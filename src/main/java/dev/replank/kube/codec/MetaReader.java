package dev.replank.kube.codec;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** Reads metadata. A hand-written dump has no UIDs, so objects and their owner references get matching ones. */
record MetaReader(Interner shared) {

    static String namespace(Kind kind, String given) {
        return !kind.isNamespaced() ? "" : given.isEmpty() ? "default" : given;
    }

    ObjectMeta read(Kind kind, JsonField metadata) {
        String namespace = shared.of(namespace(kind, metadata.get("namespace").text()));
        String name = metadata.get("name").text();
        if (name.isEmpty()) {
            throw metadata.get("name").bad("is missing. Add it.");
        }
        // Where a reference shares its target's strings, a look-up need not compare their characters.
        UnaryOperator<String> share = kind == Kind.POD ? text -> text : shared::of;
        return new ObjectMeta(
                namespace,
                share.apply(name),
                share.apply(uid(metadata, kind.title(), namespace, name)),
                version(metadata.get("resourceVersion")),
                labels(metadata),
                annotations(metadata),
                shared.of(metadata.get("ownerReferences").list(owner -> owner(owner, namespace))),
                shared.of(metadata.get("finalizers").texts()),
                Objects.requireNonNullElse(metadata.get("creationTimestamp").instant(), Instant.EPOCH),
                metadata.get("deletionTimestamp").instant());
    }

    Map<String, String> labels(JsonField metadata) {
        Map<String, String> labels = new HashMap<>();
        for (JsonField label : metadata.get("labels").entries()) {
            labels.put(shared.of(label.key()), shared.text(label));
        }
        return shared.of(Map.copyOf(labels));
    }

    Map<String, String> annotations(JsonField metadata) {
        Map<String, String> kept = new HashMap<>();
        for (JsonField annotation : metadata.get("annotations").entries()) {
            if (Annotations.isKept(annotation.key())) {
                kept.put(annotation.key(), annotation.text());
            }
        }
        return shared.of(Map.copyOf(kept));
    }

    private OwnerReference owner(JsonField reference, String namespace) {
        String kind = reference.get("kind").required().text();
        String name = reference.get("name").required().text();
        Kind known = Kind.titled(kind);
        String uid = uid(reference, kind, known == null ? namespace : namespace(known, namespace), name);
        boolean controller = reference.get("controller").flag();
        return new OwnerReference(
                shared.text(reference.get("apiVersion")),
                known == null ? kind : known.title(),
                shared.of(name),
                shared.of(uid),
                controller);
    }

    private static String uid(JsonField holder, String kind, String namespace, String name) {
        String uid = holder.get("uid").text();
        return uid.isEmpty() ? kind + "/" + namespace + "/" + name : uid;
    }

    private static long version(JsonField field) {
        String text = field.scalar();
        try {
            return text.isEmpty() ? 0 : Long.parseLong(text);
        } catch (NumberFormatException notANumber) {
            throw field.bad("must be a whole number. Correct or remove it.");
        }
    }
}
