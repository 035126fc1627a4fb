import com.alibaba.nacos.api.config.ConfigService;
import com.alibaba.nacos.api.naming.NamingService;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Starts two providers and a consumer, each in its own JVM, and watches them from outside. */
public class SpringCheck extends Steps {
    static final String PROVIDER = ID + "-provider", CONSUMER = ID + "-consumer", DATA_ID = "shop.yaml";
    static final int START_WAIT = 240;

    static ConfigService config;
    static App first, second, consumer;

    record App(int port, Process process) {
        static App start(String name) throws Exception {
            int port = freePort();
            return new App(port, launch(name + "-" + port, "shop.App", Stream.of(
                    "spring.application.name=" + name,
                    "server.address=127.0.0.1",
                    "server.port=" + port,
                    "spring.config.import=nacos:" + DATA_ID,
                    "spring.cloud.nacos.server-addr=" + SERVER,
                    "spring.cloud.nacos.username=" + USER,
                    "spring.cloud.nacos.password=" + PASSWORD,
                    "spring.cloud.nacos.config.namespace=" + ID,
                    "spring.cloud.nacos.config.timeout=15000",
                    "spring.cloud.nacos.discovery.namespace=" + ID,
                    "spring.cloud.nacos.discovery.ip=127.0.0.1",
                    "spring.cloud.nacos.discovery.graceful-shutdown-wait-time=0",
                    "spring.cloud.inetutils.ignored-interfaces=.*",
                    "spring.cloud.loadbalancer.cache.enabled=false").map(setting -> "--" + setting).toList()));
        }

        String get(String path) throws Exception {
            URLConnection connection = URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
            connection.setReadTimeout(30_000);
            try (InputStream body = connection.getInputStream()) {
                return new String(body.readAllBytes(), StandardCharsets.UTF_8);
            }
        }

        void awaitStart() throws Exception {
            await(START_WAIT, "start", true, () -> !process.isAlive() || get("/port").equals("" + port));
            expect("running", true, process.isAlive());
        }
    }

    public static void main(String[] args) {
        essential("publish the application's config", () -> {
            config = configClient(ID);
            publish("你好 🦪");
            await("stored", true, () -> config.getConfig(DATA_ID, GROUP, 5000) != null);
        });
        essential("two providers and a consumer start", () -> {
            first = App.start(PROVIDER);
            second = App.start(PROVIDER);
            consumer = App.start(CONSUMER);
            for (App app : List.of(first, second, consumer)) {
                app.awaitStart();
            }
        });
        step("spring.config.import loads the config", () -> expect("greeting", "你好 🦪", first.get("/greeting")));
        step("consumer discovers the services and both providers", () -> {
            await(60, "instances", ports(first, second), () -> consumer.get("/instances/" + PROVIDER));
            await(60, "services", List.of(CONSUMER, PROVIDER).toString(), () -> consumer.get("/services"));
        });
        step("calls by service name reach both providers", () -> expect("callees", ports(first, second), callees()));
        step("a publish refreshes @RefreshScope values once", () -> {
            publish("再见");
            awaitGreeting(60, "再见");
            hold(3, "refreshes", "1", () -> first.get("/refreshes"));
        });
        if (flag("SLOW")) {
            step("providers stay reachable for 35 s",
                    () -> hold(35, "callees", ports(first, second), SpringCheck::callees));
        }
        if (flag("RESTART")) {
            step("registrations and refresh recover from a restart", () -> {
                restartServer();
                NamingService newcomer = namingClient(ID);
                await(RECOVERY_WAIT, "providers", 2, () -> newcomer.selectInstances(PROVIDER, true, false).size());
                await(RECOVERY_WAIT, "publish", true, () -> publish("又来了"));
                awaitGreeting(RECOVERY_WAIT, "又来了");
                await(RECOVERY_WAIT, "callees", ports(first, second), SpringCheck::callees);
            });
        }
        step("a stopped provider disappears and gets no more calls", () -> {
            first.process.destroy();
            await(40, "instances", ports(second), () -> consumer.get("/instances/" + PROVIDER));
            expect("callees", ports(second), callees());
        });
        step("a killed provider disappears", () -> {
            second.process.destroyForcibly();
            await("instances", "[]", () -> consumer.get("/instances/" + PROVIDER));
        });
        finish();
    }

    static boolean publish(String greeting) throws Exception {
        expect("publish", true, config.publishConfig(DATA_ID, GROUP, "shop:\n  greeting: " + greeting + "\n", "yaml"));
        return true;
    }

    static void awaitGreeting(int seconds, String greeting) throws Exception {
        for (App app : List.of(first, second, consumer)) {
            await(seconds, "greeting", greeting, () -> app.get("/greeting"));
        }
    }

    static String ports(App... apps) {
        return Stream.of(apps).map(App::port).sorted().toList().toString();
    }

    static String callees() throws Exception {
        TreeSet<Integer> ports = new TreeSet<>();
        for (int i = 0; i < 4; i++) {
            ports.add(Integer.valueOf(consumer.get("/call/" + PROVIDER)));
        }
        return ports.toString();
    }
}
