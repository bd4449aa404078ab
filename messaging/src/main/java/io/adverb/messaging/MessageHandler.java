package io.adverb.messaging;

/**
 * Takes messages and requests. Those of one connection come one at a time, in the order sent; those of different
 * connections may come on several threads at once. A handler may block, and may call any peer. It then holds up its own
 * peer's messages, and those of others for a millisecond or two until it is known to block. To answer one peer's slow
 * requests side by side, use {@link Message#replyLater}.
 */
@FunctionalInterface
public interface MessageHandler {
    /**
     * Handles one message. A request that gets neither {@code reply} nor {@code replyLater} here fails.
     *
     * @throws Exception to fail a request: the caller is told its class and message. For a one-way message it is logged
     */
    void handle(Message message) throws Exception;
}
