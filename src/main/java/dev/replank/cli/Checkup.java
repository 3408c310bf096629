package dev.replank.cli;

import dev.replank.kube.Certificates;
import dev.replank.kube.ClusterError;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.kube.Readyz;
import dev.replank.kube.Routes;
import dev.replank.model.Annotations;
import dev.replank.model.Fault;
import dev.replank.model.Invocation;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Health;
import dev.replank.rules.Skew;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One look at a cluster's health: what is wrong, what was looked at, and what could not be. */
final class Checkup {
    /** The gravest first. */
    final List<Fault> faults = new ArrayList<>();

    final List<String> checked = new ArrayList<>();
    final List<String> notChecked = new ArrayList<>();

    @Nullable
    Version controlPlane;

    private Checkup() {}

    static Checkup of(Connection connection, Instant now) {
        Checkup checkup = new Checkup();
        try {
            checkup.askServer(connection);
            Set<Kind> kinds = EnumSet.of(Kind.NODE, Kind.POD);
            kinds.addAll(Health.WORKLOADS);
            View view = new Lister(connection).read(Set.of(), kinds);
            checkup.examine(view);
            view.releasedPods().forEach(pod -> checkup.examine(pod, now, connection.invocation()));
        } catch (ClusterError e) {
            checkup.faults.add(new Fault(Fault.Cause.API_SERVER, Ref.CONTROL_PLANE, e.reason()));
            checkup.notChecked.add("nodes, pods, workloads and version skew (the cluster could not be read)");
        }
        checkup.examine(connection.certificates(), now);
        checkup.faults.sort(Comparator.comparing(Fault::code).thenComparing(Fault::object));
        return checkup;
    }

    private void askServer(Connection connection) {
        try {
            controlPlane = connection.serverVersion();
        } catch (ClusterError e) {
            if (e.code() != 403) {
                throw e;
            }
            notChecked.add("version skew (/version may not be read)");
        }
        new Readyz(connection)
                .faults()
                .ifPresentOrElse(
                        found -> {
                            faults.addAll(found);
                            checked.add("the API server's readiness");
                        },
                        () -> notChecked.add("the API server's readiness (/readyz may not be read)"));
    }

    private void examine(View view) {
        faults.addAll(Health.faults(view));
        if (!view.knows(Kind.NODE)) {
            notChecked.add("nodes and their version skew (they may not be listed)");
        } else {
            checked.add(Words.count(view.nodes().size(), "node"));
            if (controlPlane != null) {
                faults.addAll(Skew.faults(view, controlPlane));
                checked.add("version skew");
            }
        }
        if (!view.knows(Kind.POD)) {
            notChecked.add("pods and workloads (pods may not be listed)");
            return;
        }
        List<Pod> pods = view.all(Kind.POD, Pod.class);
        checked.add(Words.count(pods.size(), "pod"));
        if (pods.stream().noneMatch(ControlPlanes::isComponent)) {
            notChecked.add("the control plane's pods (none is visible, as when it is hosted)");
        }
        List<String> uncounted = Health.WORKLOADS.stream()
                .filter(kind -> !Health.canCount(view, kind))
                .map(Routes::resource)
                .toList();
        if (uncounted.size() < Health.WORKLOADS.size()) {
            checked.add("workloads' replicas");
        }
        if (!uncounted.isEmpty()) {
            List<String> forbidden = Health.WORKLOADS.stream()
                    .filter(kind -> !view.knows(kind))
                    .map(Routes::resource)
                    .toList();
            notChecked.add("the replicas of " + String.join(", ", uncounted) + " ("
                    + (forbidden.equals(uncounted) ? "they" : String.join(", ", forbidden)) + " may not be listed)");
        }
    }

    /** Such a pod goes on serving, whatever its Deployment is changed or scaled to. */
    private void examine(Pod released, Instant now, Invocation invocation) {
        Release release = Release.of(released);
        if (release == null) {
            faults.add(new Fault(
                    Fault.Cause.RELEASED_POD,
                    released.ref(),
                    "It is released, and this replank cannot read its annotation " + Annotations.RELEASE
                            + ". Use the replank that released it, or evict it."));
        } else if (release.isOverdue(now)) {
            faults.add(new Fault(
                    Fault.Cause.RELEASED_POD,
                    released.ref(),
                    "It was released by " + release.actor() + ", is overdue since " + release.deadline()
                            + ", and no ReplicaSet manages it. To settle it: " + invocation.replank("repair")));
        }
    }

    private void examine(Certificates certificates, Instant now) {
        faults.addAll(certificates.faults(now));
        if (certificates.count() > 0) {
            checked.add(Words.count(certificates.count(), "certificate"));
        }
        notChecked.add("the certificates of " + (certificates.served().isEmpty() ? "the API server, " : "")
                + "etcd, kubelets and controllers (they cannot be seen from here)");
    }
}
