package dev.replank.kube.dump;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.kube.Routes;
import dev.replank.kube.json.ObjectReader;
import dev.replank.model.BadInput;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Store;
import dev.replank.model.Version;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the files have held so far. The result does not depend on the order in which it came. */
final class Contents {
    private static final Comparator<Meta> OLDEST_FIRST =
            Comparator.comparingLong(Meta::version).thenComparing(Meta::created);

    /** How the object reader's messages show a value. */
    private static final Pattern VALUE = Pattern.compile("\".*\"|the number [-\\d.E]*\\d");

    private final Limits limits;
    private final ObjectReader reader = new ObjectReader();

    /** By {@code namespace/name}, which is the order of an API server's lists. */
    private final Map<Kind, Map<String, ClusterObject>> objects = new EnumMap<>(Kind.class);

    private final Set<Kind> listed = EnumSet.noneOf(Kind.class);
    private @Nullable Provenance snapshot;
    private @Nullable Version reported;
    private int count;

    Contents(Limits limits) {
        this.limits = limits;
    }

    void count(long line) throws Flaw {
        if (++count > limits.objects()) {
            throw new Flaw(
                    line,
                    String.format(Locale.ROOT, "the dump holds more than %,d objects.", limits.objects())
                            + " Use 'replank snapshot', which writes only what a plan needs.");
        }
    }

    void add(String title, JsonNode json, long line) throws Flaw {
        Kind kind = kind(title, json.path("apiVersion").asText(""));
        if (kind == null) {
            return;
        }
        ClusterObject object = read(kind, json, line);
        Map<String, ClusterObject> shelf = objects.computeIfAbsent(kind, unused -> new TreeMap<>());
        String path = object.ref().path();
        ClusterObject other = shelf.putIfAbsent(path, object);
        if (other == null || other.equals(object)) {
            return;
        }
        int order = OLDEST_FIRST.compare(object.meta(), other.meta());
        if (order == 0) {
            throw new Flaw(
                    line,
                    object.ref() + " appears twice with different contents, and no resourceVersion tells which is"
                            + " newer. Remove one.");
        }
        shelf.put(path, order > 0 ? object : other);
    }

    /** A typed List shows that its kind was asked for, even if it is empty. */
    void addList(String itemTitle, String apiVersion) {
        Kind kind = kind(itemTitle, apiVersion);
        if (kind != null) {
            listed.add(kind);
        }
    }

    void add(Provenance provenance) {
        listed.addAll(provenance.kinds());
        if (snapshot == null || provenance.takenAt().isAfter(snapshot.takenAt())) {
            snapshot = provenance;
        }
    }

    /** From {@code kubectl version}. Of two, the older is the safe one to believe. */
    void addVersion(String text) {
        Version version = Version.read(text).orElse(null);
        if (version != null && (reported == null || Version.OLDEST_FIRST.compare(version, reported) < 0)) {
            reported = version;
        }
    }

    /** Throws {@link BadInput}, under that name, if something that a plan needs was left out. */
    Dump dump(String name) {
        Store store = new Store();
        objects.values().forEach(shelf -> shelf.values().forEach(store::put));
        Set<Kind> shown = EnumSet.copyOf(listed);
        shown.addAll(objects.keySet());
        for (Kind kind : new Coverage(store, shown, name).known()) {
            // Nothing is older than this list, so it drops nothing, and only makes the kind known.
            store.replace(kind, List.of(), Long.MIN_VALUE);
        }
        Instant takenAt = snapshot == null ? null : snapshot.takenAt();
        return new Dump(store, snapshot == null ? reported : snapshot.controlPlane(), takenAt);
    }

    private ClusterObject read(Kind kind, JsonNode json, long line) throws Flaw {
        try {
            return reader.read(kind, json);
        } catch (BadInput malformed) {
            throw new Flaw(
                    line,
                    VALUE.matcher(String.valueOf(malformed.getMessage()))
                            .replaceAll(value -> value.group().startsWith("\"") ? "the value" : "a number"));
        }
    }

    /** Null for one that replank does not read, such as Calico's NetworkPolicy or Knative's Service. */
    private static @Nullable Kind kind(String title, String apiVersion) {
        Kind kind = Kind.titled(title);
        if (kind == null || apiVersion.isEmpty()) {
            return kind;
        }
        String group = group(apiVersion);
        // A custom resource's group must have a dot in it.
        return group.equals(group(Routes.apiVersion(kind))) || (!group.contains(".") && kind != Kind.UPGRADE)
                ? kind
                : null;
    }

    private static String group(String apiVersion) {
        return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
    }
}
