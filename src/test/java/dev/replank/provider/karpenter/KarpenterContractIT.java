package dev.replank.provider.karpenter;

import dev.replank.provider.contract.Contract;
import dev.replank.provider.contract.Rig;
import org.junit.jupiter.api.Tag;

@Tag("long")
class KarpenterContractIT extends Contract {
    @Override
    protected Rig rig() throws Exception {
        return new KarpenterRig(sandbox);
    }
}
