package io.adverb.soft.link;

import java.net.InetAddress;

/** One of the host's addresses, with its network interface. */
public record HostAddress(InetAddress address, String interfaceName, int interfaceIndex, int interfaceMtuBytes) {}
