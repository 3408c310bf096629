package dev.replank.simulation;

import static dev.replank.simulation.Oracle.require;

import dev.replank.engine.DrainEngine;
import dev.replank.engine.DrainRequest;
import dev.replank.engine.Engine;
import dev.replank.model.Ending;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Wait;
import java.util.List;

/** Runs {@code drain} on one node until that succeeds. */
final class DrainUser implements User {
    private final Stage stage;
    private final String node;
    private Shown shown;
    private boolean done;

    DrainUser(Stage stage) {
        this.stage = stage;
        this.node = "node-" + stage.random.nextInt(2);
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public Engine prepare(FaultyWorld world) {
        shown = world.shown();
        Request.Timeouts usual = Request.Timeouts.DEFAULT;
        DrainRequest request = new DrainRequest(
                node, Selector.EVERYTHING, false, false, null, null, Wait.UNLIMITED, usual.ready(), usual.drain());
        return new DrainEngine(request, stage.state.view());
    }

    @Override
    public void beforeEachRun() {
        Node target = stage.truth.node(node);
        if (target != null && !target.cordoned()) {
            stage.state.put(target.withCordon(true));
        }
    }

    @Override
    public void react(Ending ending) {
        done = ending.halt() == null;
        List<Pod> left = shown.cluster.tenantsOf(node);
        require(
                !done || left.isEmpty(),
                "6",
                () -> "the drain reports success with " + left.get(0).ref() + " left");
    }
}
