package dev.replank.rules;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Volume;
import org.jspecify.annotations.Nullable;

/** VolumeAttachments that cannot be read are not none: a machine could go down with a disk attached. */
public final class Attachments {
    private Attachments() {}

    /** Null if they can be read, or the cluster has no volume that could be attached. */
    public static @Nullable Finding unseen(View view) {
        if (view.knows(Kind.ATTACHMENT)
                || view.all(Kind.VOLUME, Volume.class).stream().allMatch(Volume::local)) {
            return null;
        }
        return Finding.blocker(
                Code.UNSEEN_ATTACHMENTS,
                new Ref("VolumeAttachments", "", "all"),
                "Your role may not list them, so a machine could go down while a disk is still attached to it.",
                "Ask for list and watch on volumeattachments.storage.k8s.io.");
    }
}
