package dev.replank.platform.iks;

import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.io.IOException;

class IksVpcContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new IksRig(sandbox, false, "us-south-1", "us-south-2");
    }
}
