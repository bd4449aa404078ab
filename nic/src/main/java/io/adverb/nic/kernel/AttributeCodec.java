package io.adverb.nic.kernel;

import io.adverb.QueuePair.State;
import io.adverb.QueuePairAttributes;
import io.adverb.QueuePairAttributes.Name;
import io.adverb.abi.Codes;
import io.adverb.abi.QpMembers;
import io.adverb.abi.Uverbs;
import io.adverb.abi.Uverbs.QpAttr;
import io.adverb.spi.AttributeCodes;
import io.adverb.spi.Rights;
import java.lang.foreign.MemorySegment;

/** Converts queue pair attributes to and from an {@link Uverbs.QpAttr}. */
final class AttributeCodec {
    private static final int MAX_24_BITS = 0xffffff;

    private AttributeCodec() {}

    static State state(MemorySegment encoded) {
        return AttributeCodes.state(Math.min(QpAttr.QP_STATE.getInt(encoded), Codes.IBV_QPS_ERR));
    }

    static MemorySegment encode(QueuePairAttributes attributes, KernelPorts ports) {
        MemorySegment encoded = QpAttr.LAYOUT.allocate();
        int mask = AttributeCodes.write(attributes, new QpMembers(QpAttr.LAYOUT, encoded)::set);
        if (attributes.has(Name.ACCESS)) {
            QpAttr.QP_ACCESS_FLAGS.set(encoded, Rights.of(attributes.access()) & ~Rights.WINDOW_BIND);
        }
        if (attributes.has(Name.ADDRESS_VECTOR)) {
            mask |= Codes.IBV_QP_AV;
            ports.encode(attributes.addressVector(), QpAttr.AH_ATTR.slice(encoded));
        }
        QpAttr.QP_ATTR_MASK.set(encoded, mask);
        return encoded;
    }

    static QueuePairAttributes decode(MemorySegment encoded, int mask, KernelPorts ports) {
        QueuePairAttributes attributes = QueuePairAttributes.to(state(encoded));
        for (Name name : Name.values()) {
            int bit = AttributeCodes.bitOf(name);
            if ((mask & bit) != 0) {
                attributes = with(attributes, name, new QpMembers(QpAttr.LAYOUT, encoded).get(bit));
            }
        }
        return (mask & Codes.IBV_QP_AV) == 0
                ? attributes
                : attributes.addressVector(ports.decode(QpAttr.AH_ATTR.slice(encoded)));
    }

    /** What a device reports is taken even where a program's request for it would be refused. */
    private static QueuePairAttributes with(QueuePairAttributes attributes, Name name, int number) {
        return switch (name) {
            case STATE, NOTIFY_DRAINED -> attributes;
            case PATH_MTU_BYTES -> attributes.pathMtuBytes(KernelPorts.mtuBytes(number));
            case REMOTE_QUEUE_PAIR_NUMBER -> attributes.remoteQueuePairNumber(number & MAX_24_BITS);
            default -> AttributeCodes.with(attributes, name, number);
        };
    }
}
