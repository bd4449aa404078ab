package io.adverb.nic.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.adverb.abi.Codes;
import io.adverb.abi.GidCodec;
import io.adverb.linux.NetworkInterfaces;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * What sysfs says of one kernel device. It needs no library, no privilege and no open device.
 *
 * @param name such as {@code mlx5_0}
 * @param verbsName such as {@code uverbs0}
 */
public record SysfsDevice(String name, String verbsName) {
    /** The connection manager's device file. */
    public static final String CM_FILE = "/dev/infiniband/rdma_cm";

    static final String VERBS_CLASS = "/sys/class/infiniband_verbs";

    // The values of node_type.
    private static final int CHANNEL_ADAPTER = 1;
    private static final int RNIC = 4;

    /** Returns the devices, in the order of their names. */
    public static List<SysfsDevice> all() {
        Map<String, SysfsDevice> devices = new TreeMap<>();
        for (String entry : list(VERBS_CLASS)) {
            String name = entry.startsWith("uverbs") ? readFile(VERBS_CLASS + "/" + entry + "/ibdev") : "";
            if (!name.isEmpty()) {
                devices.put(name, new SysfsDevice(name, entry));
            }
        }
        return List.copyOf(devices.values());
    }

    /** Returns the version of the kernel's verbs commands, or an empty string. */
    public static String verbsAbi() {
        return readFile(VERBS_CLASS + "/abi_version");
    }

    /** Returns the version of the connection manager's commands, or an empty string. */
    public static String cmAbi() {
        return readFile("/sys/class/misc/rdma_cm/abi_version");
    }

    /** Tells whether this process may open a device file. */
    public static boolean mayOpen(String file) {
        return new File(file).canRead() && new File(file).canWrite();
    }

    /** Returns the version of the driver's private data, or an empty string. */
    public String driverAbi() {
        return readFile(VERBS_CLASS + "/" + verbsName + "/abi_version");
    }

    public String file() {
        return "/dev/infiniband/" + verbsName;
    }

    /** Tells whether the driver is rxe. Its devices can have any name, but it describes itself. */
    public boolean isSoftRoce() {
        return name.startsWith("rxe") || read("node_desc").equals("rxe");
    }

    /** Tells whether it speaks InfiniBand's transport, as RoCE devices do, and not iWARP or a vendor's own. */
    public boolean isChannelAdapter() {
        return number("node_type") == CHANNEL_ADAPTER;
    }

    public boolean isIwarp() {
        return number("node_type") == RNIC;
    }

    /** Tells whether a port carries RoCE, whose GIDs are IP addresses. */
    public boolean isRoce(int port) {
        return read("ports/" + port + "/link_layer").equals("Ethernet") && !isIwarp();
    }

    /** Returns the node GUID, or 0. */
    public long guid() {
        byte[] guid = GidCodec.parseGid(read("node_guid"));
        return guid.length == Long.BYTES ? ByteBuffer.wrap(guid).getLong() : 0;
    }

    public int portCount() {
        return list(path("ports")).size();
    }

    /** A port that shows no state counts as active. */
    public boolean isActive(int port) {
        int state = number("ports/" + port + "/state");
        return state == 0 || state >= Codes.IBV_PORT_ACTIVE;
    }

    /** Returns the network interfaces that a port's addresses are on. */
    public Set<String> interfaces(int port) {
        return interfaces(port, PortGids.read(this, port));
    }

    /** Returns the IP addresses from and to which the active ports can connect. */
    public List<InetAddress> addresses() {
        return addresses(port -> PortGids.read(this, port));
    }

    /** Returns the addresses of one port, whatever its state. */
    public List<InetAddress> addresses(int port) {
        return addresses(port, PortGids.read(this, port));
    }

    List<InetAddress> addresses(IntFunction<PortGids> tables) {
        return IntStream.rangeClosed(1, portCount())
                .filter(this::isActive)
                .boxed()
                .flatMap(port -> addresses(port, tables.apply(port)).stream())
                .toList();
    }

    /** On RoCE an address counts only if it is a GID: an interface can be up with RoCE switched off. */
    private List<InetAddress> addresses(int port, PortGids table) {
        boolean roce = isRoce(port);
        Set<String> names = roce ? Set.of() : interfaces(port, table);
        return NetworkInterfaces.addresses().stream()
                .filter(own -> roce ? table.find(own.address()) != null : names.contains(own.interfaceName()))
                .map(NetworkInterfaces.Address::address)
                .toList();
    }

    private Set<String> interfaces(int port, PortGids table) {
        Set<String> names = new LinkedHashSet<>();
        for (PortGids.Entry entry : table.entries()) {
            names.add(read("ports/" + port + "/gid_attrs/ndevs/" + entry.index()));
        }
        names.remove("");
        if (names.isEmpty() && !isRoce(port)) {
            // InfiniBand's GIDs name no interface. Its addresses are on those of IPoIB, which count ports from 0.
            names.addAll(list(path("device/net")));
            names.removeIf(name -> number("device/net/" + name + "/dev_port") != port - 1);
        }
        return names;
    }

    /** Returns one of the device's files without its line end, or an empty string if it cannot be read. */
    public String read(String file) {
        return readFile(path(file));
    }

    /** Returns the decimal or hexadecimal number with which one of the device's files starts, or 0. */
    public int number(String file) {
        String text = read(file);
        int radix = text.startsWith("0x") ? 16 : 10;
        int value = 0;
        for (int at = radix == 16 ? 2 : 0; at < text.length() && Character.digit(text.charAt(at), radix) >= 0; at++) {
            value = value * radix + Character.digit(text.charAt(at), radix);
        }
        return value;
    }

    /** Returns the ports' counters by name, added up over the ports. */
    Map<String, Long> counters() {
        Map<String, Long> counters = new TreeMap<>();
        for (int port = 1, ports = portCount(); port <= ports; port++) {
            for (String folder : List.of("ports/" + port + "/counters/", "ports/" + port + "/hw_counters/")) {
                for (String counter : list(path(folder))) {
                    String value = read(folder + counter);
                    // The lifespan is a setting: how long the kernel caches the others.
                    if (value.matches("\\d{1,19}") && !counter.equals("lifespan")) {
                        counters.merge(counter, Long.parseUnsignedLong(value), Long::sum);
                    }
                }
            }
        }
        return Collections.unmodifiableMap(counters);
    }

    private String path(String file) {
        return "/sys/class/infiniband/" + name + "/" + file;
    }

    private static List<String> list(String folder) {
        String[] entries = new File(folder).list();
        return entries == null ? List.of() : List.of(entries);
    }

    private static String readFile(String file) {
        try (InputStream text = new FileInputStream(file)) {
            return new String(text.readNBytes(256), ISO_8859_1).strip();
        } catch (IOException absentOrEmpty) {
            return "";
        }
    }
}
