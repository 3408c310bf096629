package dev.replank.bench;

import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;

/** Writes a healthy cluster with 30 pods a node, as {@code kubectl get -o json} prints it. The seed is fixed. */
public final class BigCluster {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final DefaultIndenter INDENT = new DefaultIndenter("    ", "\n        ");
    private static final ObjectWriter AS_KUBECTL = JSON.writer(new DefaultPrettyPrinter(
                    Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER))
            .withObjectIndenter(INDENT)
            .withArrayIndenter(INDENT));

    /** Each entry is a tenth of the nodes. */
    private static final List<String> POOLS =
            List.of("general", "general", "general", "general", "general", "general", "batch", "batch", "data", "edge");

    private static final List<String> DAEMONS = List.of("network", "logs", "proxy");
    private static final int[] SIZES = {1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 5, 6, 6, 8, 10, 12, 20, 30, 60};
    private static final int[] MILLICORES = {50, 100, 100, 250, 250, 500, 1000};
    private static final int APP_PODS_PER_NODE = 27;
    private static final int MOST_MILLICORES = 13_000;
    private static final int APPS_PER_NAMESPACE = 25;
    private static final int ZONES = 3;

    private static final class Machine {
        String name;
        String zone;
        int millicores;
    }

    private final Random random = new Random(1);
    private final Map<String, String> words = new HashMap<>();
    private final JsonNode shapes;
    private final Writer out;
    private int written;
    private int apps;

    private BigCluster(Writer out) throws IOException {
        this.out = out;
        try (var yaml = BigCluster.class.getResourceAsStream("shapes.yaml")) {
            shapes = new YAMLMapper().readTree(yaml);
        }
    }

    /** Takes the number of nodes, a multiple of 10 from 100 up, and the file to write. */
    public static void main(String[] args) throws IOException {
        try (Writer out = Files.newBufferedWriter(Path.of(args[1]))) {
            write(Integer.parseInt(args[0]), out);
        }
    }

    public static void write(int nodes, Writer out) throws IOException {
        out.write("{\n    \"apiVersion\": \"v1\",\n    \"items\": [");
        new BigCluster(out).cluster(nodes);
        out.write(
                "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n");
    }

    private void cluster(int nodes) throws IOException {
        var all = new ArrayList<Machine>();
        for (String pool : POOLS.stream().distinct().toList()) {
            long size = POOLS.stream().filter(pool::equals).count() * nodes / POOLS.size();
            List<Machine> machines = pool(pool, (int) size);
            all.addAll(machines);
            for (int left = machines.size() * APP_PODS_PER_NODE; left > 0; ) {
                int replicas = Math.min(left, random.nextInt(200) == 0 ? 300 : SIZES[random.nextInt(SIZES.length)]);
                app(pool, machines, replicas);
                left -= replicas;
            }
        }
        for (String daemon : DAEMONS) {
            words.putAll(Map.of("APP", daemon, "NAMESPACE", "kube-system", "CPU", "100m", "MEMORY", "128Mi"));
            ObjectNode spec = shape("podSpec");
            spec.withArray("tolerations").addObject().put("operator", "Exists");
            ObjectNode labels = JSON.createObjectNode().put("app", daemon);
            ObjectNode owner = workload("DaemonSet", daemon, null, labels, spec, 0);
            for (Machine machine : all) {
                pod(daemon + "-" + machine.name, owner, labels, spec, machine);
            }
        }
    }

    private List<Machine> pool(String pool, int size) throws IOException {
        var machines = new ArrayList<Machine>();
        for (int i = 0; i < size; i++) {
            var machine = new Machine();
            machine.name = pool + "-" + i;
            machine.zone = "north-" + i % ZONES;
            machines.add(machine);
            words.putAll(Map.of("POOL", pool, "ZONE", machine.zone));
            ObjectNode node = shape("node");
            if (pool.equals("batch")) {
                node.withObject("spec").set("taints", shapes.get("taints"));
            }
            emit(machine.name, node);
        }
        return machines;
    }

    private void app(String pool, List<Machine> machines, int replicas) throws IOException {
        String app = "app-" + apps;
        int millicores = MILLICORES[random.nextInt(MILLICORES.length)];
        words.putAll(Map.of(
                "APP", app,
                "NAMESPACE", "team-" + apps++ / APPS_PER_NAMESPACE,
                "CPU", millicores + "m",
                "MEMORY", millicores * 3 + "Mi"));
        boolean stateful = pool.equals("data") && replicas > 2 && replicas < 10;
        boolean onePerHost = replicas > 1 && replicas < 10 && random.nextInt(4) == 0;
        ObjectNode spec = shape("podSpec");
        spec.putObject("nodeSelector").put("eks.amazonaws.com/nodegroup", pool);
        if (pool.equals("batch")) {
            spec.withArray("tolerations").addObject().put("key", "dedicated").put("operator", "Exists");
        }
        if (onePerHost) {
            spec.set("affinity", shapes.get("onePerHost"));
        }
        if (!stateful && replicas > 2 && random.nextInt(5) == 0) {
            spec.set("topologySpreadConstraints", shapes.get("zoneSpread"));
        }
        ObjectNode labels = JSON.createObjectNode().put("app", app).put("tier", pool);
        ObjectNode owner = workload(stateful ? "StatefulSet" : "Deployment", app, null, labels, spec, replicas);
        String prefix = app;
        if (!stateful) {
            workload("ReplicaSet", app + "-5bd", owner, labels.put("pod-template-hash", "5bd"), spec, 0);
            prefix = app + "-7fc";
            owner = workload("ReplicaSet", prefix, owner, labels.put("pod-template-hash", "7fc"), spec, replicas);
        }
        emit(app, object("v1", "Service", null, shape("service")));
        if (replicas > 1) {
            emit(app, object("policy/v1", "PodDisruptionBudget", null, shape("budget")));
        }
        var taken = new HashSet<Machine>();
        int firstZone = random.nextInt(ZONES);
        for (int i = 0; i < replicas; i++) {
            Machine machine = place(machines, (firstZone + i) % ZONES, millicores, onePerHost ? taken : Set.of());
            taken.add(machine);
            String name = prefix + "-" + i;
            pod(name, owner, labels, stateful ? withDisk(spec, name, machine) : spec, machine);
        }
    }

    private Machine place(List<Machine> machines, int zone, int millicores, Set<Machine> taken) {
        for (int attempt = 0; attempt < 10_000; attempt++) {
            int at = random.nextInt(machines.size());
            Machine machine = machines.get(at);
            if (at % ZONES == zone && machine.millicores + millicores <= MOST_MILLICORES && !taken.contains(machine)) {
                machine.millicores += millicores;
                return machine;
            }
        }
        throw new IllegalArgumentException("Too few nodes for these workloads. Ask for more.");
    }

    private ObjectNode withDisk(ObjectNode spec, String pod, Machine machine) throws IOException {
        String claim = "data-" + pod;
        words.put("ZONE", machine.zone);
        emit(claim, object("v1", "PersistentVolumeClaim", null, shape("claim")));
        ObjectNode volume = object("v1", "PersistentVolume", null, shape("volume"));
        volume.withObject("metadata").remove("namespace");
        emit("pv-" + claim, volume);
        ObjectNode own = spec.deepCopy();
        own.withArray("volumes")
                .addObject()
                .put("name", "data")
                .putObject("persistentVolumeClaim")
                .put("claimName", claim);
        return own;
    }

    /** Returns the reference by which its dependants name it. */
    private ObjectNode workload(
            String kind, String name, ObjectNode owner, ObjectNode labels, ObjectNode pod, int count)
            throws IOException {
        ObjectNode spec = JSON.createObjectNode();
        if (!kind.equals("DaemonSet")) {
            spec.put("replicas", count);
        }
        spec.putObject("selector").set("matchLabels", labels);
        spec.putObject("template").putObject("metadata").set("labels", labels);
        spec.withObject("template").set("spec", pod);
        ObjectNode workload = object("apps/v1", kind, owner, spec);
        workload.withObject("metadata")
                .put("generation", 2)
                .putObject("annotations")
                .put("deployment.kubernetes.io/revision", count == 0 ? "1" : "2");
        workload.withObject("metadata").set("labels", labels);
        workload.putObject("status").put("observedGeneration", 2).put("readyReplicas", count);
        emit(name, workload);
        return JSON.createObjectNode()
                .put("apiVersion", "apps/v1")
                .put("controller", true)
                .put("kind", kind)
                .put("name", name)
                .put("uid", words.get("UID"));
    }

    private void pod(String name, ObjectNode owner, ObjectNode labels, ObjectNode spec, Machine machine)
            throws IOException {
        ObjectNode pod = object("v1", "Pod", owner, spec.deepCopy().put("nodeName", machine.name));
        pod.withObject("metadata").set("labels", labels);
        pod.set("status", shapes.get("podStatus"));
        words.put("SECONDS", String.valueOf(10 + random.nextInt(30)));
        emit(name, pod);
    }

    private static ObjectNode object(String apiVersion, String kind, ObjectNode owner, ObjectNode spec) {
        ObjectNode object =
                JSON.createObjectNode().put("apiVersion", apiVersion).put("kind", kind);
        ObjectNode metadata = object.putObject("metadata")
                .put("creationTimestamp", "2026-01-01T09:00:00Z")
                .put("name", "$NAME")
                .put("namespace", "$NAMESPACE")
                .put("resourceVersion", "$VERSION")
                .put("uid", "$UID");
        if (owner != null) {
            metadata.putArray("ownerReferences").add(owner);
        }
        return object.set("spec", spec);
    }

    private ObjectNode shape(String name) {
        return shapes.get(name).deepCopy();
    }

    private void emit(String name, ObjectNode object) throws IOException {
        words.put("NAME", name);
        words.put("UID", new UUID(random.nextLong(), random.nextLong()).toString());
        words.put("VERSION", String.valueOf(++written));
        out.write(written == 1 ? "\n        " : ",\n        ");
        String text = AS_KUBECTL.writeValueAsString(object);
        int done = 0;
        for (int mark = text.indexOf('$'); mark >= 0; mark = text.indexOf('$', done)) {
            String word = "";
            for (String each : words.keySet()) {
                word = each.length() > word.length() && text.startsWith(each, mark + 1) ? each : word;
            }
            out.write(text, done, mark - done);
            out.write(words.get(word));
            done = mark + 1 + word.length();
        }
        out.write(text, done, text.length() - done);
    }
}
