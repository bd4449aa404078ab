package io.adverb.cli.doctor;

import io.adverb.Device;
import io.adverb.RdmaException;
import io.adverb.cli.support.Sizes;
import io.adverb.linux.ErrnoException;
import io.adverb.linux.NetworkInterfaces;
import io.adverb.linux.Procfs;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the software adapter needs: addresses, UDP port 4791, room in a packet and socket buffers. */
final class AdapterChecks {
    private static final String PORT_TOPIC = "UDP port 4791";
    private static final int ROCE_PORT = 4791;

    /** What the adapter asks for. */
    private static final long BUFFER_BYTES = 4 << 20;

    /** The most that IPv6, UDP and RoCE add to a packet's payload. */
    private static final int HEADER_BYTES = 84;

    private static final int SMALLEST_PAYLOAD_BYTES = 256;
    private static final int LARGEST_PAYLOAD_BYTES = 4096;

    private AdapterChecks() {}

    static List<Finding> run(boolean hasKernelDevice) {
        List<NetworkInterfaces.Address> addresses;
        try {
            addresses = NetworkInterfaces.addresses();
        } catch (ErrnoException e) {
            return List.of(Finding.problem(
                    "addresses", "cannot be listed: " + e.getMessage(), "allow netlink sockets in this sandbox"));
        }
        if (addresses.isEmpty()) {
            return List.of(Finding.problem("addresses", "no interface is up", "run 'ip link set lo up'"));
        }
        List<Finding> findings = new ArrayList<>();
        findings.add(rocePort(addresses, hasKernelDevice));
        Map<String, Integer> mtus = new LinkedHashMap<>();
        addresses.forEach(address -> mtus.put(address.interfaceName(), address.mtuBytes()));
        mtus.forEach((name, bytes) -> findings.add(mtu(name, bytes)));
        findings.add(buffers(Procfs.read("sys/net/core/rmem_max"), Procfs.read("sys/net/core/wmem_max")));
        return findings;
    }

    static Finding mtu(String interfaceName, int mtuBytes) {
        int roomBytes = Math.min(mtuBytes - HEADER_BYTES, LARGEST_PAYLOAD_BYTES);
        String start = interfaceName + " has MTU " + mtuBytes + ", ";
        if (roomBytes < SMALLEST_PAYLOAD_BYTES) {
            return Finding.problem("MTU", start + "which is too small for RoCE", mtuRemedy(interfaceName));
        }
        String text = start + "where soft carries " + Integer.highestOneBit(roomBytes) + " bytes in a packet";
        return roomBytes == LARGEST_PAYLOAD_BYTES
                ? Finding.ok("MTU", text)
                : Finding.advice("MTU", text, mtuRemedy(interfaceName));
    }

    static String mtuRemedy(String interfaceName) {
        return "if the switches and the peers allow it, run 'ip link set " + interfaceName + " mtu 4200'";
    }

    /** Takes the text of the two sysctls, which a network namespace may hide. */
    static Finding buffers(String receiveLimit, String sendLimit) {
        if (receiveLimit.isBlank() || sendLimit.isBlank()) {
            return Finding.ok("socket buffers", "their limits are the host's, and cannot be seen from here");
        }
        long limitBytes = Math.min(Long.parseLong(receiveLimit.strip()), Long.parseLong(sendLimit.strip()));
        return limitBytes >= BUFFER_BYTES
                ? Finding.ok(
                        "socket buffers", "any user can have the " + Sizes.format(BUFFER_BYTES) + " that soft asks for")
                : Finding.advice(
                        "socket buffers",
                        "without privilege soft gets " + Sizes.format(limitBytes) + " of the "
                                + Sizes.format(BUFFER_BYTES) + " that it asks for, which limits its bandwidth",
                        "run 'sysctl -w net.core.rmem_max=" + BUFFER_BYTES + " net.core.wmem_max=" + BUFFER_BYTES
                                + "'");
    }

    /** Only trying tells another Adverb device, which shares the port, from a program that does not. */
    private static Finding rocePort(List<NetworkInterfaces.Address> addresses, boolean hasKernelDevice) {
        List<String> holders = PortHolders.of(ROCE_PORT);
        String held = holders.isEmpty() ? "" : " Held by " + String.join(", ", holders) + ".";
        Device device;
        try {
            device = Device.open("soft");
        } catch (RdmaException | IllegalArgumentException e) {
            // Opening binds no port. Without a kernel device, the default device's finding has the cause.
            String cause = hasKernelDevice ? ": " + e.getMessage() : ".";
            return Finding.advice(PORT_TOPIC, "not checked, since soft cannot be opened" + cause + held, "");
        }
        try (device) {
            for (NetworkInterfaces.Address address : addresses) {
                device.listen(new InetSocketAddress(address.address(), 0)).close();
            }
        } catch (RdmaException | IllegalArgumentException e) {
            String text = e.getMessage() + held;
            return hasKernelDevice
                    ? Finding.advice(PORT_TOPIC, "only kernel devices can be used: " + text, "")
                    : Finding.problem(PORT_TOPIC, text, "");
        }
        return Finding.ok(
                PORT_TOPIC, holders.isEmpty() ? "free on every address" : "shared with " + String.join(", ", holders));
    }
}
