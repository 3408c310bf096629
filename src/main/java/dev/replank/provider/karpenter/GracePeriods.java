package dev.replank.provider.karpenter;

import dev.replank.kube.client.Connection;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.Durations;
import java.util.HashMap;
import java.util.Map;

/** The terminationGracePeriod of each NodeClaim, at whose end Karpenter deletes the pods that it could not evict. */
public final class GracePeriods {
    private GracePeriods() {}

    /** Karpenter's drain of each node that has such a period, by the node's name. None if the user may not list NodeClaims. */
    public static Map<String, Drainer> drainers(Connection connection) {
        Drainer usual = KarpenterProvider.DRAINER;
        Map<String, Drainer> byNode = new HashMap<>();
        for (NodeClaim claim : new KarpenterApi(connection).claimsIfReadable()) {
            String period = claim.json().at("/spec/terminationGracePeriod").asText();
            if (!period.isEmpty()) {
                byNode.put(
                        claim.node(),
                        usual.with(Drainer.Patience.deletesAfter(
                                Durations.parse(period), usual.patience().retry())));
            }
        }
        return byNode;
    }
}
