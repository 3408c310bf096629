package dev.replank.kube.codec;

import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Version;
import java.util.List;

/** Reads nodes. */
record NodeReader(Interner shared, Quantities quantities) {
    /** The kubelet's and the node problem detector's. Other conditions, such as EtcdIsVoter, are good when true. */
    private static final List<String> FAULTS = List.of(
            "MemoryPressure",
            "DiskPressure",
            "PIDPressure",
            "NetworkUnavailable",
            "KernelDeadlock",
            "ReadonlyFilesystem");

    Node node(ObjectMeta meta, JsonField spec, JsonField status) {
        JsonField offered = status.get(status.get("allocatable").present() ? "allocatable" : "capacity");

        JsonField info = status.get("nodeInfo");
        return new Node(
                meta,
                spec.get("unschedulable").flag(),
                shared.of(spec.get("taints").list(NodeReader::taint)),
                shared.of(Quantities.resources(quantities.list(offered))),
                // The API server takes any text here, and one odd virtual node must not hide the cluster.
                shared.of(Version.read(info.get("kubeletVersion").text()).orElse(Version.UNKNOWN)),
                info.get("bootID").text(),
                readiness(status.condition("Ready").get("status").text()),
                shared.of(FAULTS.stream()
                        .filter(fault -> status.condition(fault).get("status").is("True"))
                        .toList()),
                spec.get("providerID").text(),
                shared.of(new Node.OperatingSystem(
                        info.get("osImage").text(), info.get("kernelVersion").text())),
                DriftStatus.NONE);
    }

    private static Taint taint(JsonField taint) {
        String key = taint.get("key").required().text();
        String effect = taint.get("effect").required().text();
        return new Taint(
                key, taint.get("value").text(), effect, taint.get("timeAdded").instant());
    }

    private static Node.Readiness readiness(String status) {
        return switch (status) {
            case "True" -> Node.Readiness.READY;
            case "Unknown" -> Node.Readiness.UNREACHABLE;
            default -> Node.Readiness.NOT_READY;
        };
    }
}
