import com.alibaba.nacos.api.NacosFactory;
import com.alibaba.nacos.api.config.ConfigService;
import com.alibaba.nacos.api.naming.NamingService;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.Callable;

/** What all Java checks share: the runner's settings, step reporting, waiting and SDK clients. */
public class Steps {
    static final String ID = System.getenv("CHECK_ID");
    static final String SERVER = System.getenv("CHECK_SERVER");
    static final String USER = System.getenv("CHECK_USER");
    static final String PASSWORD = System.getenv("CHECK_PASSWORD");
    static final String GROUP = "DEFAULT_GROUP";
    static final int WAIT = 20;
    static final int RECOVERY_WAIT = 90;

    interface Body {
        void run() throws Exception;
    }

    static boolean flag(String name) {
        return !System.getenv("CHECK_" + name).isEmpty();
    }

    static void say(String line) {
        System.out.println("@@ " + line);
    }

    static boolean step(String name, Body body) {
        try {
            body.run();
            say("ok " + name);
            return true;
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            say("FAIL " + name + ": " + brief(e));
            return false;
        }
    }

    /** A step without which the later ones mean nothing. */
    static void essential(String name, Body body) {
        if (!step(name, body)) {
            finish();
        }
    }

    static void finish() {
        say("done");
        Runtime.getRuntime().halt(0);
    }

    static void restartServer() throws IOException {
        say("restart");
        System.in.read();
    }

    static String brief(Object value) {
        String text = String.valueOf(value).replace("\r", "\\r").replace("\n", "\\n");
        return text.length() > 300 ? text.substring(0, 300) + "..." : text;
    }

    static void expect(String what, Object wanted, Object got) {
        if (!Objects.equals(wanted, got)) {
            throw new AssertionError(what + ": wanted " + brief(wanted) + ", got " + brief(got));
        }
    }

    static void await(String what, Object wanted, Callable<?> probe) throws Exception {
        await(WAIT, what, wanted, probe);
    }

    /** Repeats the probe until it gives the wanted value. Its errors count only once time is up. */
    static void await(int seconds, String what, Object wanted, Callable<?> probe) throws Exception {
        long deadline = System.nanoTime() + seconds * 1_000_000_000L;
        while (true) {
            try {
                expect(what, wanted, probe.call());
                return;
            } catch (Exception | AssertionError e) {
                if (System.nanoTime() > deadline) {
                    throw e;
                }
                Thread.sleep(250);
            }
        }
    }

    /** Requires the wanted value once a second for the whole period. */
    static void hold(int seconds, String what, Object wanted, Callable<?> probe) throws Exception {
        for (int i = 0; i < seconds; i++) {
            Thread.sleep(1000);
            expect(what, wanted, probe.call());
        }
    }

    /** An empty namespace leaves the choice to the SDK, whose default differs between versions. */
    static Properties settings(String namespace) {
        Properties settings = new Properties();
        settings.put("serverAddr", SERVER);
        settings.put("namingRequestTimeout", "15000");
        settings.put("clientWorkerThreadCount", "4"); // with the default for two cores, 3.0 never sends a fuzzy watch
        if (!namespace.isEmpty()) {
            settings.put("namespace", namespace);
        }
        if (!USER.isEmpty()) {
            settings.put("username", USER);
            settings.put("password", PASSWORD);
        }
        return settings;
    }

    static ConfigService configClient(String namespace) throws Exception {
        ConfigService client = NacosFactory.createConfigService(settings(namespace));
        // The client connects on first use.
        await("an unpublished config", null, () -> client.getConfig(ID + ".none", GROUP, 5000));
        await("config client status", "UP", client::getServerStatus);
        return client;
    }

    static NamingService namingClient(String namespace) throws Exception {
        NamingService client = NacosFactory.createNamingService(settings(namespace));
        await("naming client status", "UP", client::getServerStatus);
        return client;
    }

    static ServerSocket openPort() throws IOException {
        return new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = openPort()) {
            return socket.getLocalPort();
        }
    }

    /** Starts another JVM like this one, with a home folder of its own. Its output goes to NAME.log. */
    static Process launch(String name, String mainClass, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of("java"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.add("-Duser.home=" + Path.of(name).toAbsolutePath());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectErrorStream(true)
                .redirectOutput(Path.of(name + ".log").toFile()).start();
    }
}
