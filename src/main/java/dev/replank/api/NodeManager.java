package dev.replank.api;

import dev.replank.text.Words;

/** What replaces some nodes by itself, so that an upgrade leaves those alone unless it includes them. */
public enum NodeManager {
    KARPENTER("Karpenter"),
    FARGATE("Fargate");

    private final String title;

    NodeManager(String title) {
        this.title = title;
    }

    public static NodeManager parse(String text) {
        return Words.parse(NodeManager.class, text, "manager of nodes");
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
