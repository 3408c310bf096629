package dev.replank.model;

/** An owner reference. */
public record Owner(String apiVersion, String kind, String name, String uid, boolean controller) {
    /** False for a custom resource, even one that borrows the name of Kubernetes' own kind. */
    public boolean is(Kind builtIn) {
        return kind.equals(builtIn.title()) && isBuiltIn();
    }

    public boolean isBuiltIn() {
        return !apiVersion.contains(".");
    }
}
