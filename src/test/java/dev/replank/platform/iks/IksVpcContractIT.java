package dev.replank.platform.iks;

import java.io.IOException;
import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;

class IksVpcContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new IksRig(sandbox, false, "us-south-1", "us-south-2");
    }
}
