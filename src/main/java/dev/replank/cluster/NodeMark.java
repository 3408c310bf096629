package dev.replank.cluster;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A change that replank makes to a node and later undoes. The node's annotation lists the marks, as in {@code v1 taint
 * cordon}, and is written in the same patch. A cordon or label that was there before is someone else's, and is neither
 * listed nor undone.
 */
public enum NodeMark {
    /** The soft taint of an outdated node. */
    TAINT("taint"),
    CORDON("cordon"),
    /** Keeps the cluster autoscaler from removing a node that is still empty, or Karpenter from disrupting one of its own. */
    HOLD("hold"),
    /** Takes the node out of external load balancers. */
    UNBALANCE("unbalance"),
    /** The upgrade made or upgraded the node, so a rollback must take it back. */
    DONE("done"),
    /** Its drain ran out of time, and this run leaves it as it is. */
    SKIPPED("skipped"),
    /** A node has been added to the green pool to replace it. */
    COPIED("copied"),
    /** Its pods have been moved from blue to green, or back. */
    VACATED("vacated"),
    /** It is ready to go with the rest of its pool. */
    RETIRED("retired");

    private static final String FORMAT = "v1";

    private final String word;

    NodeMark(String word) {
        this.word = word;
    }

    public static Set<NodeMark> on(Node node) {
        Set<NodeMark> marks = EnumSet.noneOf(NodeMark.class);
        String note = node.meta().annotations().get(Annotations.UNDO);
        if (note != null && note.startsWith(FORMAT + " ")) {
            List<String> words = List.of(note.split(" ", -1));
            Arrays.stream(values()).filter(mark -> words.contains(mark.word)).forEach(marks::add);
        }
        return marks;
    }

    /** The node with the wanted marks in force and every other mark of replank's undone. */
    public static Node set(Node node, Set<NodeMark> wanted) {
        Set<NodeMark> ours = on(node);
        Node marked = node;
        for (NodeMark mark : values()) {
            if (wanted.contains(mark) && !mark.holdsFor(node)) {
                marked = mark.apply(marked, true);
                ours.add(mark);
            } else if (!wanted.contains(mark) && ours.remove(mark)) {
                marked = mark.apply(marked, false);
            }
        }
        String note = noteOf(ours);
        return marked.withMeta(marked.meta().withAnnotation(Annotations.UNDO, ours.isEmpty() ? null : note));
    }

    /** The annotation's value that lists these marks. */
    public static String noteOf(Set<NodeMark> marks) {
        return marks.stream().map(mark -> " " + mark.word).collect(Collectors.joining("", FORMAT, ""));
    }

    /** The node with this mark in force beside those that it has. */
    public Node addTo(Node node) {
        Set<NodeMark> wanted = on(node);
        wanted.add(this);
        return set(node, wanted);
    }

    /** Whether the mark is in force on the node, whoever set it. */
    public boolean holdsFor(Node node) {
        return switch (this) {
            case TAINT -> node.taints().stream().anyMatch(NodeMark::isOurTaint);
            case CORDON -> node.cordoned();
            case HOLD -> isHeld(node);
            case UNBALANCE -> node.labels().containsKey(Labels.NO_LOAD_BALANCERS);
            case DONE, SKIPPED, COPIED, VACATED, RETIRED -> on(node).contains(this);
        };
    }

    private Node apply(Node node, boolean on) {
        String value = on ? "true" : null;
        return switch (this) {
            case TAINT ->
                node.withTaints(Stream.concat(
                                node.taints().stream().filter(taint -> !isOurTaint(taint)),
                                on ? Stream.of(Taint.OUTDATED) : Stream.<Taint>empty())
                        .toList());
            case CORDON -> node.withCordon(on);
            case HOLD -> node.withMeta(node.meta().withAnnotation(holdOf(node), value));
            case UNBALANCE -> node.withMeta(node.meta().withLabel(Labels.NO_LOAD_BALANCERS, value));
            case DONE, SKIPPED, COPIED, VACATED, RETIRED -> node;
        };
    }

    private static boolean isOurTaint(Taint taint) {
        return taint.key().equals(Taint.OUTDATED.key());
    }

    private static String holdOf(Node node) {
        return node.labels().containsKey(Labels.KARPENTER_POOL)
                ? Annotations.DO_NOT_DISRUPT
                : Annotations.SCALE_DOWN_DISABLED;
    }

    /** Karpenter heeds no value but {@code true}, so any other is as good as none. */
    private static boolean isHeld(Node node) {
        String key = holdOf(node);
        String value = node.meta().annotations().get(key);
        return key.equals(Annotations.DO_NOT_DISRUPT) ? "true".equals(value) : value != null;
    }
}
