package dev.replank.platform.asg;

import dev.replank.model.Role;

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

    /** kops has one version for all roles, and a control plane that has moved must keep its templates. */
    String howToRevert(Role role) {
        if (this == USER || role == Role.CONTROL_PLANE) {
            return howToChangeVersion;
        }
        return howToChangeVersion + " --instance-group-roles=" + role
                + ". If the control plane has moved, the spec then lags it: set the version forward again before any"
                + " kops update cluster without that flag";
    }
}
