package dev.replank.rules;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import dev.replank.text.Globs;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The findings that the user has chosen to go ahead with.
 *
 * @param accepted each {@code CODE} or {@code CODE:NS/NAME}, with globs
 * @param outlastsBudgets whether {@code --on-timeout} gets the run past a budget that allows no eviction
 * @param overridesAll see {@link #lenient}
 */
public record Acceptance(List<String> accepted, boolean outlastsBudgets, boolean overridesAll) {
    public static final Acceptance NONE = new Acceptance(List.of());

    private record Entry(Pattern code, Pattern path) {
        boolean matches(FindingCode of, List<Ref> names) {
            return code.matcher(of.toString()).matches()
                    && names.stream().anyMatch(name -> path.matcher(name.path()).matches());
        }
    }

    private static final Pattern FORM = Pattern.compile("([-a-z*?]+)(?::([-\\w.:/*?+]+))?");

    public Acceptance(List<String> accepted) {
        this(accepted, false, false);
    }

    public static Acceptance of(UpgradeSpec spec) {
        return new Acceptance(spec.accept(), spec.safety().onTimeout() != UpgradeSpec.OnTimeout.HALT, false);
    }

    /** The same, for a run that goes ahead, with a warning, despite any blocker that could have been accepted. */
    public Acceptance lenient() {
        return new Acceptance(accepted, outlastsBudgets, true);
    }

    /** Whether a finding, as {@link #apply} returned it, holds a move. */
    public boolean isHeldBy(Finding finding) {
        return finding.blocks() && !(overridesAll && finding.code().acceptable());
    }

    /** A budget that allows no eviction can be accepted by a run that will skip the node or force its pods. */
    public boolean canAccept(FindingCode code) {
        return code.acceptable() || (outlastsBudgets && code.isAboutBudgets());
    }

    /** Refuses an entry that is malformed or names no finding. */
    public static void check(List<String> accepted) {
        accepted.forEach(Acceptance::parse);
    }

    /** What to give {@code --accept} for this one finding. */
    public static String tokenFor(Finding finding) {
        return tokenFor(finding.code(), finding.object());
    }

    /** A character that {@code --accept} does not take is matched by {@code ?}. */
    public static String tokenFor(FindingCode code, Ref object) {
        return code + ":" + object.path().replaceAll("[^-\\w.:/*?+]", "?");
    }

    /** The finding, marked as accepted if the user, or the owner of the object or of its pod, has accepted it. */
    public Finding apply(View view, Finding finding, @Nullable Pod pod) {
        return finding.blocks() && accepts(view, finding, pod) ? finding.accepted() : finding;
    }

    /** The findings that one value of {@code --accept} names, whether or not they can be accepted. */
    public static List<Finding> namedBy(String text, View view, List<Finding> findings) {
        Entry entry = parse(text);
        return findings.stream()
                .filter(finding -> entry.matches(finding.code(), namesOf(view, finding.object())))
                .toList();
    }

    private boolean accepts(View view, Finding finding, @Nullable Pod pod) {
        String code = finding.code().toString();
        if (!canAccept(finding.code())) {
            return false;
        }
        List<Ref> names = namesOf(view, finding.object());
        return accepted.stream().anyMatch(text -> parse(text).matches(finding.code(), names))
                || names.stream().anyMatch(name -> ownerAccepts(view.get(name), code))
                || (pod != null
                        && (ownerAccepts(pod, code) || ownerAccepts(view.get(Replicas.ownerOf(view, pod)), code)));
    }

    /** An Argo Rollout also answers to its stable ReplicaSet's name, and each of its ReplicaSets to the Rollout's. */
    private static List<Ref> namesOf(View view, Ref object) {
        if (!(view.get(object) instanceof Workload workload)) {
            return List.of(object);
        }
        OwnerReference parent = workload.meta().controller();
        if (parent != null && parent.is(Kind.ROLLOUT)) {
            return List.of(object, parent.ref(object.namespace()));
        }
        Workload stable = object.is(Kind.ROLLOUT) ? Replicas.stableOf(view, workload) : null;
        return stable == null ? List.of(object) : List.of(object, stable.ref());
    }

    private static boolean ownerAccepts(@Nullable ClusterObject object, String code) {
        String codes = object == null ? null : object.meta().annotations().get(Annotations.ACCEPT);
        return codes != null
                && Arrays.stream(codes.split(",", -1)).map(String::strip).anyMatch(code::equals);
    }

    private static Entry parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new BadInput("--accept \"" + text + "\" is not CODE or CODE:NAMESPACE/NAME.");
        }
        Pattern code = Globs.of(parts.group(1));
        if (Arrays.stream(FindingCode.values())
                .noneMatch(known -> code.matcher(known.toString()).matches())) {
            throw new BadInput("--accept \"" + text + "\" names no finding. These can be accepted: "
                    + Arrays.stream(FindingCode.values())
                            .filter(FindingCode::acceptable)
                            .map(FindingCode::toString)
                            .collect(Collectors.joining(", "))
                    + ".");
        }
        return new Entry(code, Globs.of(parts.group(2) == null ? "*" : parts.group(2)));
    }
}
