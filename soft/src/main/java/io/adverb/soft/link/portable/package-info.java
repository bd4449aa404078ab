/**
 * RoCEv2 over the JDK's {@link java.nio.channels.DatagramChannel}, for any system. Nothing here may load a class of
 * {@code io.adverb.linux}. Without the kernel's steering, an address belongs to one process, whose devices share it.
 */
package io.adverb.soft.link.portable;
