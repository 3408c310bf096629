package dev.replank.rules;

import dev.replank.model.BadInput;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Version;
import dev.replank.model.View;
import org.jspecify.annotations.Nullable;

/** Kubernetes' rules on versions. */
public final class Skew {
    private Skew() {}

    /** The full version that new nodes get for a target that may lack its patch. */
    public static Version resolve(View view, Version target, Version controlPlane) {
        if (target.hasPatch()) {
            return target;
        }
        if (target.sameMinor(controlPlane)) {
            return controlPlane.withoutSuffix();
        }
        return view.nodes().stream()
                .map(Node::kubelet)
                .filter(target::sameMinor)
                .max(Version.OLDEST_FIRST)
                .map(Version::withoutSuffix)
                .orElseThrow(() -> new BadInput("neither the control plane (" + controlPlane + ") nor any node runs "
                        + target + ", so its patch is unknown. Give the whole version, as in --to " + target + ".1."));
    }

    /** What forbids nodes at the target version, or null. */
    public static @Nullable Finding objection(Version target, Version controlPlane) {
        Ref subject = new Ref("Version", "", target.toString());
        if (target.isNewerThan(controlPlane)) {
            return Finding.blocker(
                    Code.VERSION_SKEW,
                    subject,
                    "It is newer than the control plane, which runs " + controlPlane + ", and no node may be.",
                    "Upgrade the control plane first.");
        }
        if (target.major() != controlPlane.major() || controlPlane.minor() - target.minor() > 3) {
            return Finding.blocker(
                    Code.VERSION_SKEW,
                    subject,
                    "It is more than three minor versions behind the control plane, which runs " + controlPlane + ".",
                    "Use --to " + controlPlane.withoutSuffix() + ".");
        }
        return null;
    }
}
