package dev.replank.kube.snapshot;

import dev.replank.cluster.Kind;
import dev.replank.kube.client.ApiPaths;
import java.io.File;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a file's path says of it, in the layouts of {@code kubectl cluster-info dump}, troubleshoot.sh's support bundles and
 * OpenShift's must-gather.
 *
 * @param name as messages show it
 * @param path with slashes, and whole, so that it shows the folders above one that the user named
 */
record DumpFile(String name, String path) {
    private static final Pattern IN_BUNDLE =
            Pattern.compile("(|.*/)cluster-resources/(custom-resources/)?([^/]+)(/[^/]+)?(/.*)?");
    private static final Pattern MANIFEST = Pattern.compile("(?i).*\\.(json|ya?ml)(\\.gz)?");
    /** Logs, events and a bundle's analysis quote objects. The {@code ._} files that macOS adds to an archive have their names. */
    private static final Pattern NOISE =
            Pattern.compile("\\._.*|.*\\.log(\\.\\d+)?(\\.gz)?|logs\\.txt|events\\.(json|yaml)|analysis\\.json");

    private static final String ERRORS = "-errors.json";

    DumpFile(Path file) {
        this(file.toString(), file.toAbsolutePath().normalize().toString().replace(File.separatorChar, '/'));
    }

    private String base() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    boolean hasManifestExtension() {
        return MANIFEST.matcher(base()).matches();
    }

    /** The folder of the support bundle whose resources it is among, with the last slash; else null. */
    @Nullable
    String bundle() {
        Matcher place = IN_BUNDLE.matcher(path);
        return place.matches() ? place.group(1) : null;
    }

    /** Whether it is known to describe nothing of the cluster. A bundle's other collectors copy manifests that were never applied. */
    boolean isUnrelated(Set<String> bundles) {
        if (bundle() != null) {
            return kindInBundle() == null || base().startsWith("._");
        }
        return NOISE.matcher(base()).matches()
                || (!base().equals("cluster_version.json") && bundles.stream().anyMatch(this::isOtherOutputOf));
    }

    private boolean isOtherOutputOf(String bundle) {
        return path.startsWith(bundle) && (path.indexOf('/', bundle.length()) >= 0 || base().equals("version.yaml"));
    }

    /** What a support bundle keeps here, or failed to. Older bundles name the kind nowhere else. */
    @Nullable
    Kind kindInBundle() {
        Matcher place = IN_BUNDLE.matcher(path);
        Kind kind = place.matches() && place.group(5) == null && hasManifestExtension()
                ? kindCalled(place.group(3).replace(ERRORS, ""))
                : null;
        return kind != null && kind.isCustom() == (place.group(2) != null) ? kind : null;
    }

    boolean listsErrors() {
        return kindInBundle() != null && path.endsWith("cluster-resources/" + base()) && base().endsWith(ERRORS);
    }

    boolean isNamedForAKind() {
        return kindInBundle() != null || kindCalled(base()) != null;
    }

    boolean isOfClusterInfo() {
        return base().startsWith("replication-controllers.");
    }

    boolean isOfMustGather() {
        return path.contains("cluster-scoped-resources/");
    }

    private static @Nullable Kind kindCalled(String name) {
        String word = name.split("\\.", -1)[0].replace("-", "");
        return switch (word) {
            case "pvs", "pv" -> Kind.VOLUME;
            case "pvcs", "pvc" -> Kind.CLAIM;
            case "pdbs", "pdb" -> Kind.BUDGET;
            default ->
                Stream.of(Kind.values())
                        .filter(kind -> word.equals(ApiPaths.resource(kind)) || word.equalsIgnoreCase(kind.title()))
                        .findFirst()
                        .orElse(null);
        };
    }
}
