package io.adverb.nic.kernel;

import io.adverb.AddressVector;
import io.adverb.Port;
import io.adverb.RdmaException;
import io.adverb.abi.Codes;
import io.adverb.abi.GidCodec;
import io.adverb.abi.Uverbs;
import io.adverb.abi.Uverbs.AhAttr;
import io.adverb.abi.Uverbs.GlobalRoute;
import io.adverb.abi.Uverbs.QueryPortResp;
import io.adverb.linux.InetSockets;
import io.adverb.spi.PortReading;
import io.adverb.spi.RateCodes;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A device's ports, and the conversion of address vectors, which needs their GID tables. */
final class KernelPorts {
    private static final int INFINIBAND_LINK_LAYER = 1;

    /** By the bit of {@code active_speed}: SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR. */
    private static final int[] LANE_MEGABITS_PER_SECOND = {2500, 5000, 10_000, 10_000, 14_000, 25_000, 50_000, 100_000};

    /** By the bit of {@code active_width}. */
    private static final int[] LANES = {1, 4, 8, 12, 2};

    /** How the network names a multicast group. On InfiniBand only a join can tell. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Group(byte[] gid, int lid) {}

    private record Tables(PortGids gids, List<Integer> partitionKeys, boolean infiniBand) {}

    private final SysfsDevice sysfs;
    private final IntFunction<MemorySegment> query;
    private final int count;
    private final Map<Integer, Tables> tables = new HashMap<>();
    private final Map<InetAddress, Group> infiniBandGroups = new HashMap<>();

    /** The query gives an {@link Uverbs.QueryPortResp}. */
    KernelPorts(SysfsDevice sysfs, int count, IntFunction<MemorySegment> query) {
        this.sysfs = sysfs;
        this.count = count;
        this.query = query;
    }

    int count() {
        return count;
    }

    int partitionKeyCount(int port) {
        return tables(port).partitionKeys.size();
    }

    /** Returns the IP addresses of the active ports. */
    List<InetAddress> addresses() {
        return sysfs.addresses(port -> tables(port).gids);
    }

    /** Forgets the tables, which an event says have changed. */
    void refresh() {
        tables.clear();
    }

    PortReading read(int port) {
        Tables known = tables(port);
        MemorySegment values = query.apply(port);
        return new PortReading(
                switch (QueryPortResp.STATE.getInt(values)) {
                    case 0, 1 -> Port.State.DOWN;
                    case 2 -> Port.State.INITIALIZING;
                    case 3 -> Port.State.ARMED;
                    default -> Port.State.ACTIVE;
                },
                known.infiniBand ? Port.LinkLayer.INFINIBAND : Port.LinkLayer.ETHERNET,
                mtuBytes(QueryPortResp.ACTIVE_MTU.getInt(values)),
                mtuBytes(QueryPortResp.MAX_MTU.getInt(values)),
                byBit(LANE_MEGABITS_PER_SECOND, QueryPortResp.ACTIVE_SPEED.getInt(values)),
                byBit(LANES, QueryPortResp.ACTIVE_WIDTH.getInt(values)),
                QueryPortResp.LID.getInt(values),
                QueryPortResp.PORT_CAP_FLAGS.getInt(values),
                known.gids.gids(),
                known.partitionKeys,
                QueryPortResp.BAD_PKEY_CNTR.getLong(values),
                QueryPortResp.QKEY_VIOL_CNTR.getLong(values));
    }

    /** Returns an {@link Uverbs.QueryPortResp} made from sysfs, which has everything but the MTUs and the violations. */
    static MemorySegment fromSysfs(SysfsDevice sysfs, int port) {
        String folder = "ports/" + port + "/";
        MemorySegment values = QueryPortResp.LAYOUT.allocate();
        QueryPortResp.STATE.set(values, sysfs.number(folder + "state"));
        QueryPortResp.LID.set(values, sysfs.number(folder + "lid"));
        QueryPortResp.PORT_CAP_FLAGS.set(values, sysfs.number(folder + "cap_mask"));
        boolean infiniBand = sysfs.read(folder + "link_layer").equals("InfiniBand");
        QueryPortResp.LINK_LAYER.set(values, infiniBand ? INFINIBAND_LINK_LAYER : Codes.IBV_LINK_LAYER_ETHERNET);
        QueryPortResp.PKEY_TBL_LEN.set(values, 1);
        Matcher rate =
                Pattern.compile("(\\d+(?:\\.\\d+)?) Gb/sec \\((\\d{1,2})X").matcher(sysfs.read(folder + "rate"));
        if (rate.lookingAt()) {
            int lanes = Integer.parseInt(rate.group(2));
            int laneSpeed = (int) (Double.parseDouble(rate.group(1)) * 1000 / lanes);
            QueryPortResp.ACTIVE_WIDTH.set(values, bitOf(LANES, lanes));
            QueryPortResp.ACTIVE_SPEED.set(values, bitOf(LANE_MEGABITS_PER_SECOND, laneSpeed));
        }
        return values;
    }

    /** Returns the size that an {@code enum ibv_mtu} stands for, or 0. */
    static int mtuBytes(int code) {
        return code < Codes.IBV_MTU_256 || code > Codes.IBV_MTU_4096 ? 0 : 128 << code;
    }

    /** Returns the vector with its source, and its port if the source is on another than the default one. */
    AddressVector complete(AddressVector vector) {
        InetAddress source = vector.source();
        if (source == null && tables(vector.port()).infiniBand) {
            source = tables(vector.port()).gids.gidAt(0);
        } else if (source == null) {
            InetAddress routed = InetSockets.sourceFor(vector.destination());
            PortGids.Entry suiting = tables(vector.port()).gids.suiting(vector.destination());
            source = portOf(routed, vector.port()) != 0 ? routed : suiting == null ? null : suiting.gid();
        }
        int port = portOf(source, vector.port());
        if (port == 0) {
            // The event that announces a new GID may still be on its way.
            refresh();
            port = portOf(source, vector.port());
        }
        if (source == null || port == 0) {
            throw new RdmaException(
                    RdmaException.Reason.ADDRESS_NOT_LOCAL,
                    sysfs.name() + " has no "
                            + (source == null
                                    ? "address from which to reach "
                                            + vector.destination().getHostAddress()
                                    : "address " + source.getHostAddress())
                            + ": its GIDs are " + tables(vector.port()).gids.gids());
        }
        return vector.source(source).port(port);
    }

    /** Writes a {@linkplain #complete complete} vector as an {@link Uverbs.AhAttr}. */
    void encode(AddressVector vector, MemorySegment attributes) {
        Tables known = tables(vector.port());
        Group target = group(vector.destination(), vector.destinationLid());
        MemorySegment route = AhAttr.GRH.slice(attributes);
        GlobalRoute.DGID.setBytes(route, target.gid);
        GlobalRoute.FLOW_LABEL.set(route, vector.flowLabel());
        GlobalRoute.SGID_INDEX.set(
                route, Objects.requireNonNull(known.gids.find(vector.source())).index());
        GlobalRoute.HOP_LIMIT.set(route, vector.hopLimit());
        GlobalRoute.TRAFFIC_CLASS.set(route, vector.trafficClass());
        AhAttr.DLID.set(attributes, known.infiniBand ? target.lid : 0);
        AhAttr.SL.set(attributes, vector.serviceLevel());
        AhAttr.STATIC_RATE.set(attributes, RateCodes.code(vector.rateMegabitsPerSecond()));
        AhAttr.IS_GLOBAL.set(
                attributes, known.infiniBand && vector.destination().isAnyLocalAddress() ? 0 : 1);
        AhAttr.PORT_NUM.set(attributes, vector.port());
    }

    /** Reads an {@link Uverbs.AhAttr}. One without a global route, inside an InfiniBand subnet, leads to {@code ::}. */
    AddressVector decode(MemorySegment attributes) {
        MemorySegment route = AhAttr.GRH.slice(attributes);
        int port = Math.max(1, AhAttr.PORT_NUM.getInt(attributes));
        AddressVector vector = AddressVector.to(GidCodec.fromGid(GlobalRoute.DGID.getBytes(route)))
                .port(port)
                .flowLabel(GlobalRoute.FLOW_LABEL.getInt(route) & 0xfffff)
                .hopLimit(GlobalRoute.HOP_LIMIT.getInt(route))
                .trafficClass(GlobalRoute.TRAFFIC_CLASS.getInt(route))
                .destinationLid(tables(port).infiniBand ? AhAttr.DLID.getInt(attributes) : 0)
                .serviceLevel(AhAttr.SL.getInt(attributes) & 0xf)
                .rateMegabitsPerSecond(tables(port).infiniBand ? rate(AhAttr.STATIC_RATE.getInt(attributes)) : 0);
        int index = GlobalRoute.SGID_INDEX.getInt(route);
        if (tables(port).gids.gidAt(index) == null) {
            refresh();
        }
        InetAddress source = tables(port).gids.gidAt(index);
        return source == null ? vector : vector.source(source);
    }

    /** Notes what a join has said of a group, and returns the way to it under its IP address. */
    AddressVector joined(InetAddress group, AddressVector vector) {
        if (tables(vector.port()).infiniBand) {
            infiniBandGroups.put(group, new Group(GidCodec.toGid(vector.destination()), vector.destinationLid()));
        }
        return vector.destination(group);
    }

    Group group(InetAddress address, int lid) {
        return infiniBandGroups.getOrDefault(address, new Group(GidCodec.toGid(address), lid));
    }

    /** Returns the port that has a GID, the preferred one if several do, or else 0. */
    private int portOf(@Nullable InetAddress gid, int preferred) {
        if (tables(preferred).gids.find(gid) != null) {
            return preferred;
        }
        return IntStream.rangeClosed(1, count)
                .filter(port -> tables(port).gids.find(gid) != null)
                .findFirst()
                .orElse(0);
    }

    private Tables tables(int port) {
        if (port < 1 || port > count) {
            throw new IllegalArgumentException(
                    "the port is " + port + ": " + sysfs.name() + " has ports 1 to " + count);
        }
        return tables.computeIfAbsent(port, this::readTables);
    }

    private Tables readTables(int port) {
        MemorySegment values = query.apply(port);
        List<Integer> partitionKeys = IntStream.range(0, QueryPortResp.PKEY_TBL_LEN.getInt(values))
                .mapToObj(index -> sysfs.number("ports/" + port + "/pkeys/" + index))
                .toList();
        boolean infiniBand = QueryPortResp.LINK_LAYER.getInt(values) != Codes.IBV_LINK_LAYER_ETHERNET;
        return new Tables(PortGids.read(sysfs, port), partitionKeys, infiniBand);
    }

    /** A rate that is newer than our list sets no limit. */
    private static int rate(int code) {
        try {
            return RateCodes.megabitsPerSecond(code);
        } catch (IllegalArgumentException unknown) {
            return 0;
        }
    }

    private static int byBit(int[] values, int bit) {
        int index = Integer.numberOfTrailingZeros(bit);
        return index < values.length ? values[index] : 0;
    }

    private static int bitOf(int[] values, int value) {
        return IntStream.range(0, values.length)
                .filter(index -> values[index] == value)
                .map(index -> 1 << index)
                .findFirst()
                .orElse(0);
    }
}
