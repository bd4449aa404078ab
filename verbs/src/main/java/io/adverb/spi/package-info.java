/**
 * The provider interface. It is internal to Adverb and may change in any version.
 *
 * <p>Drivers deal in raw keys and addresses, as libibverbs does. The API above them checks arguments, capabilities and
 * the order of closing, once for every provider.
 *
 * <p><b>Threads.</b> Posting to one queue, polling one completion queue and mapping in one pool are each done by one
 * thread at a time, never during or after that object's close, and allocate nothing. Every other method may be called
 * by any thread at any time: after a close it throws {@link java.lang.IllegalStateException}, or does nothing if it is
 * {@code close}, {@code arm} or {@code progress}. A request may name a region, window or address handle that is being
 * closed.
 *
 * <p><b>Callbacks</b> may run on any thread, with the provider's lock held, even within the call that causes them. They
 * never block, take only locks under which nothing else is called, and may call the drivers' control methods.
 *
 * <p><b>Failures</b> are {@link java.lang.IllegalArgumentException} for a bad value, {@link
 * java.lang.IllegalStateException} for a wrong state, {@link io.adverb.spi.InUseException} for a close that is refused,
 * {@link java.lang.UnsupportedOperationException} for a missing feature and {@link io.adverb.RdmaException} otherwise.
 */
package io.adverb.spi;
