package dev.replank.platform.iks;

import dev.replank.model.Action.Call;
import dev.replank.model.Node;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import dev.replank.platform.iks.Ledger.Subject;
import java.util.Optional;

/** Reimages a classic worker in place, once for each call. */
record ClassicWorkers(ContainersApi api, Kube kube) {
    void update(Call call) throws InterruptedException {
        Patience.until(call.limit(), "IBM Cloud to accept the update of " + call.subject(), () -> {
            updateOnce(call);
            return Optional.of(true);
        });
    }

    private void updateOnce(Call call) throws InterruptedException {
        Scene scene = Scene.read(api, kube);
        Ledger ledger = new Ledger(kube);
        Subject noted = ledger.subjects().get(call.id());
        Worker worker = Optional.ofNullable(noted)
                .map(Subject::worker)
                .or(() -> scene.workerIdOf(call.node()))
                .flatMap(scene::worker)
                .filter(each -> !each.leaving())
                .orElseThrow(() -> CloudError.lasting("IBM Cloud has no worker for " + call.subject()
                        + ". If its machine is gone, delete the Node and resume"));
        Node node = scene.nodes().get(worker.id());
        // A reload leaves the version as it was, so there only the boot shows that it has happened.
        String state = worker.isOutdated() || node == null ? worker.actual() : worker.actual() + "/" + node.bootId();
        boolean happened = noted != null && !noted.detail().equals(state) && !worker.hasFailed();
        if (happened || worker.isBeingReimaged()) {
            return;
        }
        scene.requireVersionFor(call);
        ledger.put(call, new Subject(worker.id(), state));
        api.reimage(worker);
    }
}
