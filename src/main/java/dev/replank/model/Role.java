package dev.replank.model;

import java.util.Locale;

/** The role of a kops instance group. */
public enum Role {
    BASTION,
    CONTROL_PLANE,
    APISERVER,
    NODE;

    /** Takes kops' spellings, old and new. */
    public static Role parse(String text) {
        String word = text.toLowerCase(Locale.ROOT);
        return word.equals("master") || word.equals("controlplane")
                ? CONTROL_PLANE
                : Words.parse(Role.class, word, "role");
    }

    public static Role of(Node node) {
        if (node.isControlPlane()) {
            return CONTROL_PLANE;
        }
        return node.labels().containsKey("node-role.kubernetes.io/api-server") ? APISERVER : NODE;
    }

    @Override
    public String toString() {
        return Words.of(this);
    }
}
