package dev.replank.provider.eks;

import dev.replank.cluster.Ref;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Which add-ons would not follow the control plane, and what {@code --addons} would do. The two versions are equal if the control plane stays. */
record AddOnChecks(EksApi cluster, String running, String target, PlatformFindings found) {
    /** Without {@code --addons}. */
    void checkSupport() throws InterruptedException {
        for (AddOn addOn : AddOn.all(cluster)) {
            AddOnVersions next = AddOnVersions.of(cluster, addOn.name(), target);
            if (!next.has(addOn.version())) {
                String fix = AddOnVersions.of(cluster, addOn.name(), running)
                        .sharedWith(next, addOn.version())
                        .map(both ->
                                "Give --addons. Or update it first, by one of its minor versions at a time, until you have run: "
                                        + cluster.awsCommand(
                                                "update-addon",
                                                "--cluster-name",
                                                cluster.name(),
                                                "--addon-name",
                                                addOn.name(),
                                                "--addon-version",
                                                both,
                                                "--resolve-conflicts",
                                                "PRESERVE"))
                        .or(() -> next.sharedWith(next, addOn.version())
                                .map(first ->
                                        "No version supports both. Accept this with --only control-plane, and then update it to "
                                                + first + "."))
                        .orElse(waitOrRemove());
                blockAsUnsupported(addOn, "EKS does not update it with the control plane", fix);
            }
        }
    }

    /** With {@code --addons}. Once an upgrade has begun, an add-on's state may be its doing. */
    void planUpdates(boolean begun) throws InterruptedException {
        boolean moves = !running.equals(target);
        List<String> before = new ArrayList<>();
        List<String> after = new ArrayList<>();
        for (AddOn addOn : AddOn.all(cluster)) {
            AddOnVersions next = AddOnVersions.of(cluster, addOn.name(), target);
            AddOnVersions present = moves ? AddOnVersions.of(cluster, addOn.name(), running) : next;
            String between = list(
                    addOn, addOn.version(), moves ? present.stepsToSupport(next, addOn.version()) : List.of(), before);
            String last = list(addOn, between, next.stepsToStandard(between), after);
            // Kubernetes lets kube-proxy lag behind the API server, whatever EKS offers.
            boolean mayLag = addOn.name().equals(AddOnVersions.KUBE_PROXY) && present.has(between);
            if (!next.has(last)) {
                blockAsUnsupported(addOn, "no later version does", waitOrRemove());
            } else if (moves && !next.has(between) && !mayLag) {
                blockAsUnsupported(
                        addOn,
                        "no version supports both that and " + running,
                        "Accept this if it may fail until its update, which follows the control plane's.");
            }
            if (!begun && !addOn.isHealthy()) {
                found.blockAsRisk(
                        new Ref("AddOnHealth", "", addOn.name()),
                        "EKS says that it is " + addOn.condition() + ".",
                        "Mend that first. The run halts at an add-on that is not healthy after its update.");
            }
        }
        if (!before.isEmpty() || !after.isEmpty()) {
            List<String> steps = new ArrayList<>(before);
            if (moves) {
                steps.add("the control plane from " + running + " to " + target);
            }
            steps.addAll(after);
            found.add(Finding.warning(
                    FindingCode.ADD_ON_UPDATES,
                    new Ref("AddOns", "", cluster.name()),
                    "EKS restarts their pods in its own way, which is not simulated. They keep their configuration, and go before any node, in this order:",
                    IntStream.range(0, steps.size())
                            .mapToObj(at -> (at + 1) + ". " + steps.get(at))
                            .collect(Collectors.joining("\n"))));
        }
    }

    /** Adds a line for each step, and returns the version that they lead to. */
    private static String list(AddOn addOn, String from, List<String> steps, List<String> lines) {
        String at = from;
        for (String step : steps) {
            lines.add(addOn.name() + " from " + at + " to " + step);
            at = step;
        }
        return at;
    }

    private void blockAsUnsupported(AddOn addOn, String and, String fix) {
        found.blockAsRisk(
                addOn.ref(),
                "Its version, " + addOn.version() + ", does not support " + target + ", and " + and + ".",
                fix);
    }

    private String waitOrRemove() {
        return "Wait for a version that supports " + target + ", or remove it.";
    }
}
