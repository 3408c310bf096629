package dev.replank.cli.options;

import dev.replank.api.InstanceGroupRole;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.upgrade.SpecValidator;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say which nodes are outdated. */
public final class TargetOptions {

    @Option(
            names = "--to",
            paramLabel = "VERSION",
            description = "The Kubernetes version that nodes should run: v1.34.3, or 1.34 for any patch. A vendor's "
                    + "suffix counts only if you give it.")
    @Nullable
    Version to;

    @Option(
            names = "--image",
            paramLabel = "ID",
            description = "The machine image that nodes should run. It is compared with a node's annotation "
                    + "replank.dev/image; EKS shows its own, and also takes latest.")
    @Nullable
    String image;

    @Option(names = "--replace-all", description = "Count every node that exists now as outdated, whatever it runs.")
    boolean replaceAll;

    @Option(
            names = {"--pool", "--instance-group"},
            paramLabel = "POOL",
            split = ",",
            description = "Only these pools. Repeatable. Default: all.")
    List<String> pools = new ArrayList<>();

    @Option(
            names = "--instance-group-roles",
            paramLabel = "ROLE",
            split = ",",
            description = "Only pools of these roles, as in kops: ${COMPLETION-CANDIDATES}. Repeatable.")
    List<InstanceGroupRole> roles = new ArrayList<>();

    @Option(
            names = {"-l", "--selector"},
            paramLabel = "SELECTOR",
            description = "Only the nodes with these labels, as with kubectl -l.")
    Selector selector = Selector.EVERYTHING;

    @Option(
            names = "--pool-label",
            paramLabel = "KEY",
            description = "The node label that names pools. Default: detected.")
    String poolLabel = "";

    public UpgradeSpec.Target target() {
        return new UpgradeSpec.Target(to, image == null ? "" : SpecValidator.checkedImage(image), replaceAll);
    }

    public UpgradeSpec.Scope scope() {
        return new UpgradeSpec.Scope(
                List.copyOf(new TreeSet<>(pools)), selector, poolLabel, UpgradeSpec.Part.BOTH, Set.copyOf(roles));
    }
}
