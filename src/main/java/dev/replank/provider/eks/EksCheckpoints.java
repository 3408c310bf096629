package dev.replank.provider.eks;

import dev.replank.provider.Checkpoint;

/** What an upgrade of EKS stores. The first release wrote each value bare. */
final class EksCheckpoints {
    /** By AMI type and minor version, the release that the whole upgrade keeps to. */
    static final Checkpoint<Reference> RELEASES = new Checkpoint<>("eks/latest/", Reference.class, Reference::new);

    /** By its purpose, the update that was started. */
    static final Checkpoint<Reference> UPDATES = new Checkpoint<>("eks/update/", Reference.class, Reference::new);

    /** By its purpose, the last update that failed. */
    static final Checkpoint<Reference> FAILED_UPDATES =
            new Checkpoint<>("eks/failed/", Reference.class, Reference::new);

    /** By its name, the ARN of a green group that EKS failed to make. A later group of that name has another. */
    static final Checkpoint<Reference> FAILED_GROUPS =
            new Checkpoint<>("eks/failed-group/", Reference.class, Reference::new);

    /** By its name, each green group that the upgrade has set out to make. */
    static final Checkpoint<GreenGroup> GREENS =
            new Checkpoint<>("eks/minimum/", GreenGroup.class, text -> new GreenGroup(Integer.parseInt(text)));

    /** By an add-on's name, the version that the upgrade last set out to give it. */
    static final Checkpoint<Reference> ADD_ONS = new Checkpoint<>("eks/add-on/", Reference.class, Reference::new);

    /** How AWS refers to a release, a version, an update or a group. */
    record Reference(String id) {}

    /** The minimum is blue's, which green gets at the end. */
    record GreenGroup(int minimum) {}

    private EksCheckpoints() {}
}
