import com.alibaba.nacos.api.config.ConfigService;
import com.alibaba.nacos.api.config.listener.AbstractListener;
import com.alibaba.nacos.api.naming.NamingService;
import com.alibaba.nacos.api.naming.listener.NamingEvent;
import com.alibaba.nacos.api.naming.pojo.Instance;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;

/** The ordinary jobs, written with calls that every client since 1.4 has. */
public class Basics extends Steps {
    static final String TEXT = "greeting: 你好，世界 🦪\r\nquery: \"a+b=c&d%20e\\f\"\n\n\ttail \n";
    static final String DELETED = "(deleted)";

    static ConfigService writer, reader;
    static NamingService provider, consumer;

    static void run(Body extraSteps) throws Exception {
        essential("connect", () -> {
            provider = namingClient("");
            consumer = namingClient("");
            writer = configClient("");
            reader = configClient("");
            await("a first publish", true, () -> writer.publishConfig(ID, GROUP, "hello"));
        });
        config();
        naming();
        extraSteps.run();
        if (flag("SLOW")) {
            slow();
        }
        if (flag("RESTART")) {
            recovery();
        }
        finish();
    }

    static void config() {
        step("publish and read Chinese, emoji and odd white space", () -> roundTrip(ID + ".yaml", TEXT));
        step("publish and read 300 KB", () -> {
            String dataId = ID + ".large", content = "珍珠母=nacre\n".repeat(19_000);
            await("publish", true, () -> writer.publishConfig(dataId, GROUP, content)); // 1.x gives up after 3 s
            await("content", content, () -> read(dataId));
        });
        step("remove a config", () -> {
            String dataId = ID + ".removed";
            roundTrip(dataId, "soon gone");
            expect("remove", true, writer.removeConfig(dataId, GROUP));
            await("content", null, () -> read(dataId));
        });
        step("listener hears creation, change and deletion once each", () -> {
            String dataId = ID + ".heard";
            List<String> heard = listen("", dataId, GROUP);
            publish(dataId, "first");
            await("events", List.of("first"), () -> heard);
            expectQuiet(dataId, heard);
            publish(dataId, TEXT);
            await("events", List.of("first", TEXT), () -> heard);
            publish(dataId, TEXT);
            expectQuiet(dataId, heard);
            expect("remove", true, writer.removeConfig(dataId, GROUP));
            await("events", List.of("first", TEXT, DELETED), () -> heard);
            expectQuiet(dataId, heard);
        });
        step("namespaces and groups keep configs apart", () -> {
            String dataId = ID + ".scoped";
            ConfigService other = configClient(ID);
            List<String> heard = listen(ID, dataId, "PAY");
            roundTrip(dataId, "default");
            expect("publish", true, other.publishConfig(dataId, "PAY", "scoped"));
            await("events", List.of("scoped"), () -> heard);
            expect("other group", null, other.getConfig(dataId, GROUP, 5000));
            expect("other namespace", null, reader.getConfig(dataId, "PAY", 5000));
            expect("default", "default", read(dataId));
            other.shutDown();
        });
    }

    static void naming() {
        step("register, query and deregister an instance", () -> {
            String service = ID + "-orders";
            expect("unknown service", List.of(), ports(service));
            Instance sent = instance(8001);
            sent.setWeight(2.5);
            sent.setClusterName("east");
            sent.setMetadata(new HashMap<>(Map.of("zone", "杭州 🦪", "rule", "a=b,c&d")));
            provider.registerInstance(service, sent);
            await("ports", List.of(8001), () -> ports(service));
            Instance got = consumer.getAllInstances(service, false).get(0);
            expect("fields", List.of("127.0.0.1", 2.5, "east", true, true, sent.getMetadata()), List.of(
                    got.getIp(), got.getWeight(), got.getClusterName(), got.isHealthy(),
                    got.isEphemeral(), got.getMetadata()));
            expect("cluster east", List.of(8001), ports(consumer.getAllInstances(service, List.of("east"), false)));
            expect("cluster west", List.of(), ports(consumer.getAllInstances(service, List.of("west"), false)));
            provider.deregisterInstance(service, sent);
            await("ports", List.of(), () -> ports(service));
        });
        // Older clients also poll every 10 s or more, which cannot deliver these changes in a row in time.
        step("subscriber is pushed each change within 5 s", () -> {
            String service = ID + "-pushed";
            provider.registerInstance(service, instance(8001));
            AtomicReference<List<Integer>> seen = subscribe(service);
            await("first list", List.of(8001), seen::get);
            consumer.registerInstance(service, instance(8002));
            await(5, "after a registration", List.of(8001, 8002), seen::get);
            provider.deregisterInstance(service, instance(8001));
            await(5, "after a deregistration", List.of(8002), seen::get);
            consumer.deregisterInstance(service, instance(8002));
            await(5, "after the last deregistration", List.of(), seen::get);
        });
        step("namespaces and groups keep services apart", () -> {
            String service = ID + "-scoped";
            NamingService other = namingClient(ID);
            other.registerInstance(service, "PAY", instance(8001));
            await("ports", List.of(8001), () -> ports(other.getAllInstances(service, "PAY", false)));
            await("service list", List.of(service), () -> other.getServicesOfServer(1, 10, "PAY").getData());
            expect("other group", List.of(), ports(other.getAllInstances(service, false)));
            expect("other namespace", List.of(), ports(consumer.getAllInstances(service, "PAY", false)));
            other.shutDown();
        });
        step("instance disappears when its client shuts down", () -> {
            String service = ID + "-leaving";
            NamingService leaving = namingClient("");
            Instance instance = instance(8001);
            // These timers matter only to clients that send heartbeats.
            instance.addMetadata("preserved.heart.beat.interval", "1000");
            instance.addMetadata("preserved.heart.beat.timeout", "4000");
            instance.addMetadata("preserved.ip.delete.timeout", "6000");
            leaving.registerInstance(service, instance);
            await("ports", List.of(8001), () -> ports(service));
            leaving.shutDown();
            await("ports", List.of(), () -> ports(service));
        });
        step("persistent instances outlive their client; only the healthy one is selected", () -> {
            String service = ID + "-database";
            try (ServerSocket open = openPort()) {
                Instance up = persistent(open.getLocalPort()), down = persistent(freePort());
                down.setHealthy(false);
                NamingService leaving = namingClient("");
                leaving.registerInstance(service, up);
                leaving.registerInstance(service, down);
                List<Integer> both = ports(List.of(up, down));
                await("ports", both, () -> ports(service));
                leaving.shutDown();
                hold(3, "ports", both, () -> ports(service));
                expect("healthy", List.of(up.getPort()), healthy(service));
                expect("chosen", up.getPort(), consumer.selectOneHealthyInstance(service, false).getPort());
                provider.deregisterInstance(service, up);
                provider.deregisterInstance(service, down);
                await("ports", List.of(), () -> ports(service));
            }
        });
    }

    static void slow() {
        step("idle instance stays healthy, and idle listener alive, for 35 s", () -> {
            String name = ID + "-idle";
            List<String> heard = listen("", name, GROUP);
            provider.registerInstance(name, instance(8001));
            await("healthy", List.of(8001), () -> healthy(name));
            hold(35, "healthy", List.of(8001), () -> healthy(name));
            publish(name, "late");
            await("events", List.of("late"), () -> heard);
        });
        step("persistent instance turns unhealthy when its port closes", () -> {
            String service = ID + "-probed";
            Instance instance;
            try (ServerSocket open = openPort()) {
                instance = persistent(open.getLocalPort());
                provider.registerInstance(service, instance);
                await("healthy", List.of(instance.getPort()), () -> healthy(service));
            }
            await(40, "unhealthy", List.of(instance.getPort()),
                    () -> ports(consumer.selectInstances(service, false, false)));
            provider.deregisterInstance(service, instance);
        });
    }

    static void recovery() {
        String name = ID + "-restart", stored = ID + "-stored";
        AtomicReference<List<String>> heard = new AtomicReference<>();
        AtomicReference<AtomicReference<List<Integer>>> seen = new AtomicReference<>();
        AtomicReference<Instance> kept = new AtomicReference<>();
        essential("restart the server", () -> {
            heard.set(listen("", name, GROUP));
            publish(name, "before");
            await("events", List.of("before"), heard::get);
            provider.registerInstance(name, instance(8001));
            seen.set(subscribe(name));
            await("subscriber", List.of(8001), seen.get()::get);
            publish(stored, TEXT); // not read yet, so no snapshot holds it
            kept.set(persistent(freePort()));
            provider.registerInstance(stored, kept.get());
            restartServer();
        });
        step("config and persistent instance survive the restart", () -> {
            await(RECOVERY_WAIT, "content", TEXT, () -> read(stored));
            await(RECOVERY_WAIT, "ports", List.of(kept.get().getPort()), () -> ports(stored));
            consumer.deregisterInstance(stored, kept.get());
        });
        step("registration and subscription recover by themselves", () -> {
            await(RECOVERY_WAIT, "healthy", List.of(8001), () -> healthy(name));
            namingClient("").registerInstance(name, instance(8002));
            await(RECOVERY_WAIT, "subscriber", List.of(8001, 8002), seen.get()::get);
        });
        step("listener recovers by itself", () -> {
            await(RECOVERY_WAIT, "publish", true, () -> writer.publishConfig(name, GROUP, "after"));
            await(RECOVERY_WAIT, "events", List.of("before", "after"), heard::get);
        });
    }

    static void publish(String dataId, String content) throws Exception {
        expect("publish", true, writer.publishConfig(dataId, GROUP, content));
    }

    static String read(String dataId) throws Exception {
        return reader.getConfig(dataId, GROUP, 5000);
    }

    static void roundTrip(String dataId, String content) throws Exception {
        publish(dataId, content);
        await("content", content, () -> read(dataId));
    }

    /** Each listener gets its own client, because 1.x adds a key only when the running 30 s poll has ended. */
    static List<String> listen(String namespace, String dataId, String group) throws Exception {
        List<String> heard = new CopyOnWriteArrayList<>();
        configClient(namespace).addListener(dataId, group, new AbstractListener() {
            @Override
            public void receiveConfigInfo(String content) {
                heard.add(content == null ? DELETED : content);
            }
        });
        hold(1, "events", List.of(), () -> heard);
        return heard;
    }

    /** A server whose md5 disagrees makes the SDK reload without calling listeners; only its log shows that. */
    static void expectQuiet(String dataId, List<String> heard) throws Exception {
        long before = logLinesAbout(dataId);
        hold(3, "events", List.copyOf(heard), () -> heard);
        long lines = logLinesAbout(dataId) - before;
        if (lines > 15) {
            throw new AssertionError("the SDK keeps reloading: " + lines + " log lines about the config in 3 s");
        }
    }

    static long logLinesAbout(String dataId) throws Exception {
        String log = Files.readString(Path.of("output.log"), StandardCharsets.ISO_8859_1);
        return log.lines().filter(line -> line.contains(dataId)).count();
    }

    static Instance instance(int port) {
        Instance instance = new Instance();
        instance.setIp("127.0.0.1");
        instance.setPort(port);
        instance.setClusterName("DEFAULT");
        return instance;
    }

    static Instance persistent(int port) {
        Instance instance = instance(port);
        instance.setEphemeral(false);
        return instance;
    }

    static List<Integer> ports(List<Instance> instances) {
        return instances.stream().map(Instance::getPort).sorted().toList();
    }

    /** Asks the server; `false` keeps the SDK from answering out of its cache. */
    static List<Integer> ports(String service) throws Exception {
        return ports(consumer.getAllInstances(service, false));
    }

    static List<Integer> healthy(String service) throws Exception {
        return ports(consumer.selectInstances(service, true, false));
    }

    static AtomicReference<List<Integer>> subscribe(String service) throws Exception {
        AtomicReference<List<Integer>> seen = new AtomicReference<>();
        consumer.subscribe(service, event -> seen.set(ports(((NamingEvent) event).getInstances())));
        return seen;
    }
}
