package dev.replank.plan;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * A loss or a risk that a plan names, in terms that outlast pods and nodes. A saved plan binds these.
 *
 * @param object what suffers it. The Jobs of one CronJob are one object, and so are nodes that stand for any node.
 * @param blocks whether it takes an acceptance, as opposed to being a warning
 */
public record Harm(FindingCode code, Ref object, boolean blocks, String message) {
    /** The warnings that say that data or service will be lost. */
    private static final Set<FindingCode> LOSSES = Set.of(
            FindingCode.LOCAL_VOLUME,
            FindingCode.EMPTY_DIR_STATE,
            FindingCode.EMPTY_DIR,
            FindingCode.EPHEMERAL_VOLUME,
            FindingCode.TWO_WRITERS,
            FindingCode.WEBHOOK_BACKEND,
            FindingCode.NO_CONTROLLER);

    /** Which of the two a workload gets depends on its replica count alone. */
    private static final List<FindingCode> GOES_DOWN = List.of(FindingCode.SINGLE_REPLICA, FindingCode.DOWNTIME);

    /** A CronJob names each Job after the minute of its schedule. */
    private static final Pattern SCHEDULED = Pattern.compile("-\\d{8}$");

    /** Each blocker that is or could be accepted, each warning of a loss, and each workload that goes down. */
    public static List<Harm> in(Plan plan) {
        Acceptance acceptance = Acceptance.of(plan.spec());
        Set<Ref> down = new TreeSet<>(plan.forecast().downtime().keySet());
        List<Harm> all = new ArrayList<>();
        for (Finding finding : plan.findings()) {
            FindingCode code = finding.code();
            boolean goesDown = GOES_DOWN.contains(code) && (down.remove(finding.object()) || plan.drainer() != null);
            boolean harms = finding.severity() == Finding.Severity.WARNING
                    ? goesDown || LOSSES.contains(code)
                    : acceptance.canAccept(code) && code != FindingCode.MISSING_PERMISSIONS;
            if (harms) {
                all.add(of(finding));
            }
        }
        down.forEach(workload ->
                all.add(new Harm(FindingCode.DOWNTIME, workload, false, "It will have no ready pod for a while.")));
        return all.stream().distinct().toList();
    }

    public static Harm of(Finding finding) {
        return new Harm(
                finding.code(), lasting(finding), finding.severity() != Finding.Severity.WARNING, finding.message());
    }

    private static Ref lasting(Finding finding) {
        Ref object = finding.object();
        // A static pod counts as its node, and no-boot-id names only the first of its nodes.
        if (object.is(Kind.NODE)
                && (finding.code() == FindingCode.LOCAL_VOLUME || finding.code() == FindingCode.NO_BOOT_ID)) {
            return new Ref(object.kind(), object.namespace(), "*");
        }
        return object.is(Kind.JOB)
                ? new Ref(
                        object.kind(),
                        object.namespace(),
                        SCHEDULED.matcher(object.name()).replaceFirst("-????????"))
                : object;
    }

    /** A cache is no loss, and is never new harm. It is approved all the same, as a single replica's cache counts as state. */
    public boolean isCache() {
        return code == FindingCode.EMPTY_DIR;
    }

    /** Whether whoever approved this has approved the other, which is about the same object. */
    public boolean covers(Harm other) {
        return (blocks || !other.blocks) && codes().contains(other.code);
    }

    /** The codes under which this harm can show as its workload is scaled. */
    public List<FindingCode> codes() {
        if (code == FindingCode.EMPTY_DIR) {
            return List.of(code, FindingCode.EMPTY_DIR_STATE);
        }
        return GOES_DOWN.contains(code) ? GOES_DOWN : List.of(code);
    }
}
