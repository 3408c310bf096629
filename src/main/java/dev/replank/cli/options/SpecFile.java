package dev.replank.cli.options;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Version;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.rules.Acceptance;
import dev.replank.text.BadInput;

/** A spec as an {@code Upgrade} manifest, which {@code -f} reads and {@code -o request} prints. */
public final class SpecFile {
    public static final String STDIN = "-";
    private static final String HINT = " replank plan -o request prints one.";

    private SpecFile() {}

    /** Throws {@link BadInput}, naming the file. */
    static UpgradeSpec read(String file) {
        return new YamlFile("Upgrade manifest", 1, HINT).read(file, SpecFile::specIn);
    }

    public static String write(UpgradeSpec spec) {
        Version to = spec.target().to();
        String name =
                to == null ? "upgrade" : "to-" + to.withoutSuffix().toString().replace('.', '-');
        ObjectNode manifest = UpgradeJson.manifest(name, spec);
        manifest.withObjectProperty("spec").properties().removeIf(field -> YamlFile.isBlank(field.getValue()));
        return YamlFile.write(manifest);
    }

    private static UpgradeSpec specIn(JsonNode manifest) {
        if (manifest.path("kind").asText().equals(PlanFile.KIND)) {
            throw new BadInput("it is a saved plan, which goes with upgrade --plan or follow --plan.");
        }
        if (!manifest.path("kind").asText().equals(Kind.UPGRADE.title())) {
            throw new BadInput("it is not an Upgrade manifest." + HINT + " A dump of the cluster goes with --from.");
        }
        if (!manifest.path("apiVersion").asText().equals("replank.dev/v1alpha1")) {
            throw new BadInput("its apiVersion is not replank.dev/v1alpha1. Correct it, or use a newer replank.");
        }
        UpgradeSpec spec = UpgradeJson.specOfManifest(manifest);
        Acceptance.check(spec.accept());
        return spec;
    }
}
