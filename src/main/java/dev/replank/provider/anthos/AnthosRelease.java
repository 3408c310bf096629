package dev.replank.provider.anthos;

import dev.replank.cluster.Version;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A version of Anthos, which is not that of the Kubernetes in it.
 *
 * @param build the number after {@code -gke.}; -1 if there is none
 */
record AnthosRelease(int minor, int patch, int build) {
    /** The release after 1.16, from which on the minor versions are those of Kubernetes. */
    private static final int ALIGNED = 28;

    private static final Pattern FORM = Pattern.compile("1\\.(\\d{1,3})\\.(\\d{1,5})(?:-gke\\.(\\d{1,6}))?");
    static final Comparator<AnthosRelease> OLDEST_FIRST = Comparator.comparingInt(AnthosRelease::minor)
            .thenComparingInt(AnthosRelease::patch)
            .thenComparingInt(AnthosRelease::build);

    /** Before 1.28 only bmctl tells its build, and a cluster's version must be given without. */
    static Optional<AnthosRelease> read(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        int minor = Integer.parseInt(parts.group(1));
        int build = parts.group(3) == null || minor < ALIGNED ? -1 : Integer.parseInt(parts.group(3));
        return Optional.of(new AnthosRelease(minor, Integer.parseInt(parts.group(2)), build));
    }

    /** The minor version of Kubernetes that it carries, where that is known. */
    Optional<Version> kubernetes() {
        boolean known = minor >= ALIGNED || (minor >= 13 && minor <= 16);
        return known ? Optional.of(new Version(1, kubernetesMinor(), Version.ANY_PATCH, "")) : Optional.empty();
    }

    boolean carries(Version version) {
        return kubernetes().filter(version::sameMinor).isPresent();
    }

    boolean isOlderThan(AnthosRelease other) {
        return OLDEST_FIRST.compare(this, other) < 0;
    }

    /** Whether a cluster of this release may have a worker pool of that one, or manage a user cluster of it. */
    boolean tolerates(AnthosRelease older) {
        return kubernetesMinor() - older.kubernetesMinor() <= (minor > ALIGNED ? 2 : 1);
    }

    /** A lag that every later release {@link #tolerates}. */
    static int lagFrom(Version kubelet) {
        return kubelet.minor() + 2 > ALIGNED ? 2 : 1;
    }

    boolean canHoldPools() {
        return minor >= 16;
    }

    private int kubernetesMinor() {
        return minor >= ALIGNED ? minor : minor + 11;
    }

    @Override
    public String toString() {
        return "1." + minor + "." + patch + (build < 0 ? "" : "-gke." + build);
    }
}
