package io.adverb.soft.link.portable;

import io.adverb.RdmaException;
import io.adverb.soft.journal.Journal;
import io.adverb.soft.link.Claim;
import io.adverb.soft.link.HostAddress;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The addresses that one device receives on, each for as long as something claims it. */
final class AddressClaims {
    private final Interfaces interfaces;
    private final DatagramQueue inbox;
    private final Map<String, Use> uses = new HashMap<>();
    private final List<Wildcard> wildcards = new ArrayList<>();

    private static final class Use {
        final AddressSockets sockets;
        int holds;

        Use(AddressSockets sockets) {
            this.sockets = sockets;
        }
    }

    AddressClaims(Interfaces interfaces, DatagramQueue inbox) {
        this.interfaces = interfaces;
        this.inbox = inbox;
    }

    boolean isEmpty() {
        return uses.isEmpty() && wildcards.isEmpty();
    }

    Hold hold(InetAddress address) {
        return new Hold(interfaces.local(address));
    }

    Claim holdAll(InetAddress any) {
        Wildcard wildcard = new Wildcard(any);
        try {
            wildcard.follow(interfaces.refresh(), true);
        } catch (RuntimeException e) {
            wildcard.close();
            throw e;
        }
        wildcards.add(wildcard);
        return wildcard;
    }

    void follow(List<HostAddress> addresses) {
        wildcards.forEach(wildcard -> wildcard.follow(addresses, false));
    }

    void close() {
        uses.values().forEach(use -> PortableDevices.exit(use.sockets, inbox));
        uses.clear();
        wildcards.clear();
    }

    final class Hold implements Claim {
        final AddressSockets sockets;
        private final String key;
        private boolean closed;

        private Hold(HostAddress local) {
            key = local.address().getHostAddress();
            Use use = uses.computeIfAbsent(key, _ -> new Use(PortableDevices.enter(local, inbox)));
            use.holds++;
            sockets = use.sockets;
        }

        @Override
        public void close() {
            Use use = closed ? null : uses.get(key);
            closed = true;
            if (use != null && --use.holds == 0) {
                uses.remove(key);
                PortableDevices.exit(sockets, inbox);
            }
        }
    }

    private final class Wildcard implements Claim {
        private final InetAddress any;
        private final Map<HostAddress, Hold> held = new HashMap<>();

        Wildcard(InetAddress any) {
            this.any = any;
        }

        /** The JDK also lists addresses that cannot be bound yet, so those wait for the next look. */
        void follow(List<HostAddress> addresses, boolean mustHaveAll) {
            for (HostAddress local : addresses) {
                try {
                    if (local.address().getClass() == any.getClass()) {
                        held.computeIfAbsent(local, Hold::new);
                    }
                } catch (RdmaException e) {
                    if (mustHaveAll && e.reason() != RdmaException.Reason.ADDRESS_NOT_LOCAL) {
                        throw e;
                    }
                    Journal.debug(() -> String.valueOf(e.getMessage()));
                }
            }
            for (HostAddress local : List.copyOf(held.keySet())) {
                Hold gone = addresses.contains(local) ? null : held.remove(local);
                if (gone != null) {
                    gone.close();
                }
            }
        }

        @Override
        public void close() {
            held.values().forEach(Hold::close);
            wildcards.remove(this);
        }
    }
}
