/**
 * RDMA verbs and connection management, on any device.
 *
 * <p>There are two levels. {@link io.adverb.Device#listen} and {@link io.adverb.Device#connect} give ready {@link
 * io.adverb.Connection}s. Beneath them lie the objects of libibverbs and librdmacm, with the same rules: {@link
 * io.adverb.ProtectionDomain}, {@link io.adverb.Region}, {@link io.adverb.CompletionQueue}, {@link
 * io.adverb.QueuePair}, {@link io.adverb.ConnectionId} and the rest.
 *
 * <h2>Who owns a buffer</h2>
 *
 * The device owns the bytes that a request names, from the post until that request's completion has been polled. For
 * an unsignalled request that means the completion of a later request on the same queue. Closing the queue pair or the
 * region also gives them back. Inline data, private data and arrays are copied during the call. Memory with remote
 * rights may be read or changed by a peer at any time until its region is closed. Breaking these rules garbles data,
 * but never crashes the JVM.
 *
 * <h2>Failures</h2>
 *
 * A full queue is a return value. Misuse throws {@link java.lang.IllegalArgumentException}, {@link
 * java.lang.IllegalStateException} or {@link java.lang.IndexOutOfBoundsException}, and changes nothing. A missing
 * {@link io.adverb.Capability} throws {@link java.lang.UnsupportedOperationException}. What goes wrong on the wire is a
 * completion's {@link io.adverb.Status}, and the rest is an {@link io.adverb.RdmaException}.
 *
 * <h2>Threads and garbage</h2>
 *
 * Everything is thread-safe but a {@link io.adverb.Batch} and a {@link io.adverb.Completion}. Posting, polling and
 * waiting allocate nothing once warm. Every wait answers an interrupt, and has a form with a timeout.
 * Closing twice is harmless.
 * Later versions may add constants to the enums, and subtypes to the sealed types.
 */
package io.adverb;
