package dev.replank.engine;

import dev.replank.model.Mark;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Shift;
import dev.replank.rules.Colours;
import java.util.Map;
import java.util.Set;

/**
 * The marks that the two colours have outside their turns. The one that pods leave is cordoned as a whole, so that they
 * move once, and the autoscaler may take a node of neither.
 */
record Posture(Colours colours, Map<String, String> greenLabels, Shift.Step step, boolean back)
        implements NodeMarks.Rest {
    static Posture of(Course course, Shift shift) {
        Shift.Step step = shift.step() == Shift.Step.BUILDING || shift.step() == Shift.Step.LEAVING
                ? shift.step()
                : Shift.Step.BATCH;
        return new Posture(
                Colours.of(course.upgrade()), course.request().green().labels(), step, course.rollingBack());
    }

    @Override
    public Node of(Node node) {
        if (Mark.RETIRED.holdsFor(node)) {
            return Mark.CORDON.addTo(node);
        }
        String pool = colours.pools().groupOf(node);
        if (colours.names(Colours.Side.GREEN).contains(pool)) {
            Set<Mark> wanted = NodeMarks.lasting(node, Mark.HOLD, Mark.DONE);
            if (back) {
                wanted.add(Mark.CORDON);
            }
            return labelled(Mark.set(node, wanted), greenLabels);
        }
        if (!colours.blues().contains(pool) || Mark.DONE.holdsFor(node)) {
            return node;
        }
        if (back) {
            return Mark.set(node, Set.of(Mark.HOLD));
        }
        return switch (step) {
            case BUILDING -> Mark.set(node, NodeMarks.lasting(node, Mark.HOLD));
            // The cordon becomes the user's, and so outlives the upgrade.
            case LEAVING -> Mark.set(node, Set.of()).withCordon(true);
            default -> Mark.set(node, NodeMarks.lasting(node, Mark.HOLD, Mark.CORDON));
        };
    }

    static Node labelled(Node node, Map<String, String> labels) {
        Meta meta = node.meta();
        for (Map.Entry<String, String> label : labels.entrySet()) {
            meta = meta.withLabel(label.getKey(), label.getValue());
        }
        return node.withMeta(meta);
    }
}
