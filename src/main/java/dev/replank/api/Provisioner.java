package dev.replank.api;

import dev.replank.text.Words;

/** What replaces some nodes by itself, so that an upgrade leaves those alone unless it includes them. */
public enum Provisioner {
    KARPENTER("Karpenter"),
    FARGATE("Fargate");

    private final String title;

    Provisioner(String title) {
        this.title = title;
    }

    public static Provisioner parse(String text) {
        return Words.parse(Provisioner.class, text, "provisioner");
    }

    /** As {@code NodeConventions.managerOf} and messages name it. */
    public String title() {
        return title;
    }

    @Override
    public String toString() {
        return Words.of(this);
    }
}
