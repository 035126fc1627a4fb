import com.alibaba.nacos.api.naming.pojo.Instance;
import com.alibaba.nacos.common.utils.MD5Utils;
import java.util.ArrayList;
import java.util.List;

/** nacos-client 2.x: gRPC, with compare-and-swap and batches. */
public class Java2 extends Basics {
    public static void main(String[] args) throws Exception {
        run(Java2::casAndBatch);
    }

    static void casAndBatch() {
        step("compare-and-swap takes the current md5 and refuses a stale one", () -> {
            String dataId = ID + ".cas", md5 = MD5Utils.md5Hex(TEXT, "UTF-8");
            roundTrip(dataId, TEXT);
            expect("current md5", true, writer.publishConfigCas(dataId, GROUP, "won", md5));
            expect("stale md5", false, writer.publishConfigCas(dataId, GROUP, "lost", md5));
            await("content", "won", () -> read(dataId));
        });
        step("register a batch, select the healthy, deregister a part", () -> {
            String service = ID + "-batch";
            Instance sick = instance(8003), disabled = instance(8004);
            sick.setHealthy(false);
            disabled.setEnabled(false);
            provider.batchRegisterInstance(service, GROUP,
                    new ArrayList<>(List.of(instance(8001), instance(8002), sick, disabled)));
            await("ports", List.of(8001, 8002, 8003), () -> ports(service));
            expect("healthy", List.of(8001, 8002), healthy(service));
            provider.batchDeregisterInstance(service, GROUP, List.of(instance(8001)));
            await("ports", List.of(8002, 8003), () -> ports(service));
        });
    }
}
