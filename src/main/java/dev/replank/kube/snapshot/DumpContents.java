package dev.replank.kube.snapshot;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Version;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.codec.ObjectReader;
import dev.replank.text.BadInput;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the files have held so far. The result does not depend on the order of the files or their objects. */
final class DumpContents {
    private static final Comparator<ObjectMeta> OLDEST_FIRST =
            Comparator.comparingLong(ObjectMeta::version).thenComparing(ObjectMeta::created);

    /** How the object reader's messages show a value. */
    private static final Pattern VALUE = Pattern.compile("\".*\"|the number [-\\d.E]*\\d");

    private final DumpLimits limits;
    private final ObjectReader reader = new ObjectReader();
    private final Backlog backlog = new Backlog();

    /** By {@code namespace/name}, which is the order of an API server's lists. */
    private final Map<Kind, Map<String, ClusterObject>> objects = new EnumMap<>(Kind.class);

    private final Set<Kind> listed = EnumSet.noneOf(Kind.class);
    private @Nullable SnapshotHeader snapshot;
    private @Nullable Version reported;
    private final DumpGaps gaps = new DumpGaps();
    private int count;
    private int added;

    DumpContents(DumpLimits limits) {
        this.limits = limits;
    }

    void count(long line) throws MalformedDump {
        if (++count > limits.objects()) {
            throw new MalformedDump(
                    line,
                    String.format(Locale.ROOT, "the dump holds more than %,d objects.", limits.objects())
                            + " Use 'replank snapshot', which writes only what a plan needs.");
        }
    }

    void add(String title, JsonNode json, long line) throws MalformedDump {
        Kind kind = kind(title, json.path("apiVersion").asText(""));
        if (kind != null) {
            added++;
            backlog.add(() -> keep(kind, read(kind, json, line), line));
        }
    }

    /** Call at the end of each file, and before an error in it is reported, as an earlier object may hold one too. */
    void finishFile() throws MalformedDump {
        backlog.finish();
    }

    private void keep(Kind kind, ClusterObject object, long line) throws MalformedDump {
        if (kind == Kind.NODE && object.name().contains("***HIDDEN***")) {
            throw new MalformedDump(
                    line,
                    "the bundle's redactor hid a node's name, so the nodes cannot be told apart. Use 'replank snapshot'.");
        }
        Map<String, ClusterObject> byPath = objects.computeIfAbsent(kind, unused -> new TreeMap<>());
        String path = object.ref().path();
        ClusterObject other = byPath.putIfAbsent(path, object);
        if (other == null || other.equals(object)) {
            return;
        }
        int order = OLDEST_FIRST.compare(object.meta(), other.meta());
        if (order == 0) {
            String clash = " appears twice with different contents, and no resourceVersion tells which is newer.";
            throw new MalformedDump(line, object.ref() + clash + " Remove one.");
        }
        byPath.put(path, order > 0 ? object : other);
    }

    /** A typed List shows that its kind was asked for, even if it is empty. */
    void addList(String itemTitle, String apiVersion, boolean empty) {
        if (itemTitle.equals("Event")) {
            gaps.noteClusterInfo();
        } else if (empty && itemTitle.equals(Kind.POD.title())) {
            gaps.noteEmptyPodList();
        }
        Kind kind = kind(itemTitle, apiVersion);
        if (kind != null) {
            listed.add(kind);
        }
    }

    void add(SnapshotHeader header) {
        listed.addAll(header.kinds());
        if (snapshot == null || header.takenAt().isAfter(snapshot.takenAt())) {
            snapshot = header;
        }
    }

    /** From {@code kubectl version}. Of two versions the older counts, as no node may be newer than the control plane. */
    void addVersion(String text) {
        Version version = Version.read(text).orElse(null);
        if (version != null && (reported == null || Version.OLDEST_FIRST.compare(version, reported) < 0)) {
            reported = version;
        }
    }

    /** Throws {@link BadInput}, naming the files, if a kind that a plan needs was left out. */
    Dump dump(String name) {
        Store store = new Store();
        objects.values().forEach(byPath -> byPath.values().forEach(store::put));
        Set<Kind> shown = EnumSet.copyOf(listed);
        shown.addAll(objects.keySet());
        for (Kind kind : new KindCoverage(store, shown, name).known()) {
            // Nothing is older than this list, so it drops nothing, and only makes the kind known.
            store.replace(kind, List.of(), Long.MIN_VALUE);
        }
        // A snapshot is whole, so what it lacks was gone.
        if (snapshot == null) {
            gaps.inWords(store).forEach(store::noteGap);
            inferOwners(store);
        }
        Instant takenAt = snapshot == null ? null : snapshot.takenAt();
        return new Dump(store, snapshot == null ? reported : snapshot.controlPlane(), takenAt);
    }

    private static void inferOwners(Store store) {
        List<Workload> inferred = InferredOwners.addTo(store);
        if (!inferred.isEmpty()) {
            List<String> kinds = inferred.stream()
                    .map(owner -> owner.kind().title() + "s")
                    .distinct()
                    .sorted()
                    .toList();
            store.noteGap("the settings of absent " + String.join(" and ", kinds) + " (" + inferred.size()
                    + " inferred from pods)");
        }
    }

    private ClusterObject read(Kind kind, JsonNode json, long line) throws MalformedDump {
        try {
            return reader.read(kind, json);
        } catch (BadInput malformed) {
            Matcher values = VALUE.matcher(String.valueOf(malformed.getMessage()));
            throw new MalformedDump(
                    line, values.replaceAll(value -> value.group().startsWith("\"") ? "the value" : "a number"));
        }
    }

    /** Null for a kind that replank does not read, such as Calico's NetworkPolicy or Knative's Service. */
    private static @Nullable Kind kind(String title, String apiVersion) {
        Kind kind = Kind.titled(title);
        if (kind == null || apiVersion.isEmpty()) {
            return kind;
        }
        String group = group(apiVersion);
        // A custom resource's group must have a dot in it.
        return group.equals(group(ApiPaths.apiVersion(kind))) || (!group.contains(".") && !kind.isCustom())
                ? kind
                : null;
    }

    private static String group(String apiVersion) {
        return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
    }

    DumpGaps gaps() {
        return gaps;
    }

    /** How many objects of the kinds that a plan reads have been found so far. */
    int added() {
        return added;
    }
}
