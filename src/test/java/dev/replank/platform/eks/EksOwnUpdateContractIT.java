package dev.replank.platform.eks;

import dev.replank.model.Strategy;
import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;

class EksOwnUpdateContractIT extends Contract {
    @Override
    protected Rig rig() {
        return new EksRig(sandbox, Strategy.PLATFORM);
    }
}
