package dev.replank.cluster;

import dev.replank.text.BadInput;
import java.util.Comparator;

/** Names an object, of any kind. The namespace of a cluster-scoped object is empty. */
public record Ref(String kind, String namespace, String name) implements Comparable<Ref> {
    private static final Comparator<Ref> ORDER =
            Comparator.comparing(Ref::namespace).thenComparing(Ref::name).thenComparing(Ref::kind);

    public static final Ref CONTROL_PLANE = new Ref("ControlPlane", "", "cluster");

    public static final Ref PLATFORM = new Ref("Platform", "", "cluster");

    /** What a warning is about if the verdict itself rests on something that could not be read. */
    public static final Ref VERDICT = new Ref("Plan", "", "verdict");

    public static Ref of(Kind kind, String namespace, String name) {
        return new Ref(kind.title(), namespace, name);
    }

    public static Ref node(String name) {
        return of(Kind.NODE, "", name);
    }

    public static Ref pool(String name) {
        return new Ref("Pool", "", name);
    }

    /** Reads what {@link #toString} wrote. */
    public static Ref parse(String text) {
        int space = text.indexOf(' ');
        if (space < 1) {
            throw new BadInput("\"" + text + "\" does not name an object, as \"Deployment shop/cart\" does.");
        }
        String path = text.substring(space + 1);
        int slash = path.indexOf('/');
        return new Ref(text.substring(0, space), slash < 0 ? "" : path.substring(0, slash), path.substring(slash + 1));
    }

    public boolean is(Kind known) {
        return kind.equals(known.title());
    }

    /** {@code shop/cart}, or the bare name of a cluster-scoped object. */
    public String path() {
        return namespace.isEmpty() ? name : namespace + "/" + name;
    }

    @Override
    public int compareTo(Ref other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return kind + " " + path();
    }
}
