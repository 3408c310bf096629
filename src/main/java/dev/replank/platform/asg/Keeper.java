package dev.replank.platform.asg;

/** Who keeps the groups' launch templates, which replank never changes. */
enum Keeper {
    KOPS("Set the version with kops edit cluster, and run kops update cluster --yes"),
    USER("Give the group a launch template version that has it");

    private final String howToChangeVersion;

    Keeper(String howToChangeVersion) {
        this.howToChangeVersion = howToChangeVersion;
    }

    String howToChangeVersion() {
        return howToChangeVersion;
    }
}
