import com.alibaba.nacos.api.config.listener.AbstractFuzzyWatchEventWatcher;
import com.alibaba.nacos.api.config.listener.ConfigFuzzyWatchChangeEvent;
import com.alibaba.nacos.api.exception.NacosException;
import com.alibaba.nacos.api.exception.runtime.NacosRuntimeException;
import com.alibaba.nacos.api.lock.LockService;
import com.alibaba.nacos.api.lock.NacosLockFactory;
import com.alibaba.nacos.api.naming.listener.FuzzyWatchChangeEvent;
import com.alibaba.nacos.client.lock.core.NLockFactory;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** nacos-client 3.x: calls the default namespace "public", and adds fuzzy watches and locks. */
public class Java3 extends Java2 {
    public static void main(String[] args) throws Exception {
        run(() -> {
            casAndBatch();
            ifAvailable("fuzzy watch of configs", Java3::watchConfigs);
            ifAvailable("fuzzy watch of services", Java3::watchServices);
            ifAvailable("a lock excludes others until it is released or expires", Java3::locks);
        });
    }

    /** The SDK throws 501 when the server's ability table lacks the feature. */
    static void ifAvailable(String name, Body body) {
        try {
            body.run();
            say("ok " + name);
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            boolean absent = e instanceof NacosRuntimeException refusal
                    && refusal.getErrCode() == NacosException.SERVER_NOT_IMPLEMENTED;
            say(absent && !flag("REQUIRE_V3") ? "skip " + name + ": the server does not offer it"
                    : "FAIL " + name + ": " + brief(e));
        }
    }

    static void watchConfigs() throws Exception {
        String old = ID + ".fuzzy.old", young = ID + ".fuzzy.young";
        Set<String> heard = ConcurrentHashMap.newKeySet();
        roundTrip(old, "one");
        Set<String> keys = reader.fuzzyWatchWithGroupKeys(ID + ".fuzzy.*", GROUP, new AbstractFuzzyWatchEventWatcher() {
            @Override
            public void onEvent(ConfigFuzzyWatchChangeEvent event) {
                heard.add(event.getChangedType() + " " + event.getDataId());
            }
        }).get(WAIT, TimeUnit.SECONDS);
        expect("first keys", Set.of(old + "+" + GROUP + "+public"), keys);
        publish(ID + ".unwatched", "two");
        publish(young, "three");
        await("events", Set.of("ADD_CONFIG " + old, "ADD_CONFIG " + young), () -> heard);
        writer.removeConfig(old, GROUP);
        await("events", Set.of("ADD_CONFIG " + old, "ADD_CONFIG " + young, "DELETE_CONFIG " + old), () -> heard);
    }

    static void watchServices() throws Exception {
        String old = ID + "-fuzzy-old", young = ID + "-fuzzy-young";
        Set<String> heard = ConcurrentHashMap.newKeySet();
        provider.registerInstance(old, instance(8001));
        await("ports", List.of(8001), () -> ports(old));
        var watcher = new com.alibaba.nacos.api.naming.listener.AbstractFuzzyWatchEventWatcher() {
            @Override
            public void onEvent(FuzzyWatchChangeEvent event) {
                heard.add(event.getChangeType() + " " + event.getServiceName());
            }
        };
        List<String> keys = consumer.fuzzyWatchWithServiceKeys(ID + "-fuzzy-*", GROUP, watcher)
                .get(WAIT, TimeUnit.SECONDS).getData();
        expect("first keys", List.of("public@@" + GROUP + "@@" + old), keys);
        provider.registerInstance(ID + "-unwatched", instance(8001));
        provider.registerInstance(young, instance(8001));
        await("events", Set.of("ADD_SERVICE " + old, "ADD_SERVICE " + young), () -> heard);
    }

    static void locks() throws Exception {
        LockService first = NacosLockFactory.createLockService(settings(""));
        LockService second = NacosLockFactory.createLockService(settings(""));
        expect("free lock", true, first.lock(NLockFactory.getLock(ID, 60_000L)));
        expect("held lock", false, second.lock(NLockFactory.getLock(ID, 60_000L)));
        expect("release", true, first.unLock(NLockFactory.getLock(ID)));
        expect("released lock", true, second.lock(NLockFactory.getLock(ID, 2_000L)));
        await("expired lock", true, () -> first.lock(NLockFactory.getLock(ID, 2_000L)));
    }
}
