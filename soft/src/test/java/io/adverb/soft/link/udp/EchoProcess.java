package io.adverb.soft.link.udp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.adverb.soft.link.Flow;
import io.adverb.soft.link.PortClaim;
import io.adverb.soft.link.udp.Station.Arrival;
import io.adverb.soft.wire.ServiceSpace;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** A process whose devices answer every packet made by {@link Packets#replyTo}. It ends with its parent. */
final class EchoProcess implements AutoCloseable {
    record Device(int slot, int port) {}

    final ChildJvm child;

    EchoProcess(List<String> launcher) throws IOException {
        child = new ChildJvm(launcher, EchoProcess.class);
        expect("ready");
    }

    /** Opens a device that listens on a free port of an address, and joins the groups there. */
    Device open(InetAddress address, InetAddress... groups) throws IOException {
        StringBuilder line = new StringBuilder(address.getHostAddress());
        for (InetAddress group : groups) {
            line.append(' ').append(group.getHostAddress());
        }
        child.writeLine(line.toString());
        String[] fields = expect("opened ").split(" ", -1);
        return new Device(Integer.parseInt(fields[1]), Integer.parseInt(fields[2]));
    }

    @Override
    public void close() {
        child.close();
    }

    private String expect(String start) throws IOException {
        String line = child.readLine();
        if (line == null || !line.startsWith(start)) {
            throw new AssertionError("The echo process said: " + line);
        }
        return line;
    }

    public static void main(String[] arguments) throws IOException {
        System.out.println("ready");
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            List<InetAddress> groups = new ArrayList<>();
            for (String literal : line.split(" ", -1)) {
                groups.add(InetAddress.ofLiteral(literal));
            }
            InetAddress address = groups.removeFirst();
            Station station = new Station().bind(address);
            for (InetAddress group : groups) {
                station.link.join(group, address);
            }
            PortClaim port = station.link.claimPort(ServiceSpace.TCP, new InetSocketAddress(address, 0), false);
            port.listen();
            Thread.ofPlatform().daemon().start(() -> echo(station, address));
            System.out.println("opened " + station.slot() + " " + port.port());
        }
    }

    private static void echo(Station station, InetAddress address) {
        while (station.runFor(Long.MAX_VALUE / 2, () -> !station.arrivals.isEmpty())) {
            Arrival arrival = station.next();
            byte[] question = arrival.packet();
            byte[] answer = Packets.to(Packets.sender(question), question.length);
            try (Flow flow = station.flow(address, arrival.source())) {
                station.send(flow, Packets.replyTo(station.slot(), Packets.tag(question), answer));
            }
        }
    }
}
