package io.adverb.run;

import io.adverb.DeviceOptions;
import io.adverb.RdmaException;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.Signals;
import io.adverb.run.device.RunFolder;
import io.adverb.run.device.Sysfs;
import io.adverb.run.launch.Inheritance;
import io.adverb.run.launch.LaunchException;
import io.adverb.run.launch.Obstacles;
import io.adverb.run.launch.Supervisor;
import io.adverb.run.preload.CallServer;
import io.adverb.run.preload.PreloadLibrary;
import io.adverb.run.program.EventLoop;
import io.adverb.run.program.Log;
import io.adverb.soft.Links;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command that is to run with an RDMA device.
 *
 * @param names the devices' names, of which the later ones may be left out
 * @param addresses each device's address at GID index 0; if there are none, one device has the host's first
 * @param waitForDescendants whether to wait for what the command leaves running, rather than end it
 * @param enforceMemlock whether registered memory counts against {@code ulimit -l}
 * @param trace whether to print each of the program's commands
 * @param adapter the software adapter's options
 */
public record NativeRun(
        List<String> command,
        List<String> names,
        List<InetAddress> addresses,
        boolean waitForDescendants,
        boolean enforceMemlock,
        boolean trace,
        DeviceOptions adapter) {
    /**
     * Runs the command and returns its exit status, or one of 125 to 127, with a message, if it cannot be started. This
     * takes over the process's signals and children. If a signal kills the command, it then kills this process too.
     */
    public int run() {
        Log log = new Log(System.err, trace);
        try {
            Supervisor.Ending ending = supervise(log);
            if (ending.signal() != 0) {
                Signals.dieOf(ending.signal());
            }
            return ending.status();
        } catch (LaunchException e) {
            log.say(String.valueOf(e.getMessage()));
            return e.exitStatus();
        } catch (IllegalArgumentException | RdmaException | ErrnoException | UncheckedIOException e) {
            log.say(String.valueOf(e.getMessage()));
            return LaunchException.CANNOT_SUPERVISE;
        }
    }

    /** Returns what keeps any command from being run here, with the remedy, or null if nothing does. */
    public static @Nullable String obstacle() {
        try {
            Obstacles.check();
            try (RunFolder folder = new RunFolder(temporaryFolder())) {
                PreloadLibrary.install(folder.secret());
            }
            return null;
        } catch (LaunchException | IllegalArgumentException | ErrnoException | UncheckedIOException e) {
            return e.getMessage();
        }
    }

    private Supervisor.Ending supervise(Log log) {
        Obstacles.check();
        Inheritance inheritance = new Inheritance();
        try (EventLoop loop = new EventLoop();
                Agents agents = new Agents(Links.open(adapter), names, addresses, loop, log);
                RunFolder folder = new RunFolder(temporaryFolder());
                CallServer server =
                        new CallServer(folder.secret(), driversOf(agents, folder), enforceMemlock, loop, log)) {
            Path library = PreloadLibrary.install(folder.secret());
            Supervisor.Ending ending = new Supervisor(loop, log, waitForDescendants).run(command, inheritance, library);
            String obstacle =
                    ending.status() == 0 || server.wasCalled() ? null : Obstacles.ofProgram(command.getFirst());
            if (obstacle != null) {
                log.say(obstacle);
            }
            return ending;
        }
    }

    private static CallServer.Drivers driversOf(Agents agents, RunFolder folder) {
        Sysfs sysfs = new Sysfs(folder.root(), agents.devices);
        return new CallServer.Drivers(agents.verbs, agents.connections, agents.netlink, sysfs, agents.page);
    }

    private static Path temporaryFolder() {
        String chosen = System.getenv("TMPDIR");
        return Path.of(chosen == null || chosen.isEmpty() ? System.getProperty("java.io.tmpdir") : chosen);
    }
}
