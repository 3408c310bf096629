package dev.replank.provider.support;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.provider.ProviderContext;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Collects the findings of a preflight. What a platform would refuse cannot be accepted, and a risk can. */
public final class PlatformFindings {
    private final List<Finding> findings = new ArrayList<>();

    public void block(Ref object, String message, String fix) {
        add(Finding.blocker(FindingCode.PLATFORM, object, message, fix));
    }

    public void blockAsRisk(Ref object, String message, String fix) {
        add(Finding.blocker(FindingCode.PLATFORM_RISK, object, message, fix));
    }

    public void warn(Ref object, String message, String fix) {
        add(Finding.warning(FindingCode.PLATFORM, object, message, fix));
    }

    public void warnOfRisk(Ref object, String message, String fix) {
        add(Finding.warning(FindingCode.PLATFORM_RISK, object, message, fix));
    }

    /** For a pool that blue-green would replace, though Terraform has it by its name. */
    public void warnOfTerraform(String pool, ProviderContext context) {
        UpgradeSpec spec = context.spec();
        List<String> words = new ArrayList<>(List.of("upgrade"));
        Optional.ofNullable(spec.target().to()).ifPresent(to -> words.addAll(List.of("--to", to.toString())));
        if (!spec.target().image().isEmpty()) {
            words.addAll(List.of("--image", spec.target().image()));
        }
        spec.scope().pools().forEach(each -> words.addAll(List.of("--pool", each)));
        if (spec.scope().only() != UpgradeSpec.Part.BOTH) {
            words.addAll(List.of("--only", Words.of(spec.scope().only())));
        }
        words.addAll(List.of("--strategy", "platform"));
        // A platform's own update cannot replace nodes that are up to date.
        String orByPlatform = spec.target().takesCurrentNodes()
                ? ""
                : "\nOr keep its name with: " + context.invocation().onPlatform(words.toArray(String[]::new));
        add(Finding.warning(
                FindingCode.MANAGED_ELSEWHERE,
                Ref.pool(pool),
                "Terraform seems to have made it. Blue-green replaces it with a pool of another name, so the next apply would make it again.",
                "Change Terraform's code, and run: "
                        + context.invocation().replank("follow").with("--", "terraform", "apply") + orByPlatform));
    }

    public void add(Finding finding) {
        findings.add(finding);
    }

    public List<Finding> list() {
        return List.copyOf(findings);
    }
}
