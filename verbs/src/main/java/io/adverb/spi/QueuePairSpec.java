package io.adverb.spi;

import io.adverb.QueuePair;
import org.jspecify.annotations.Nullable;

/** What a queue pair is made from. */
public record QueuePairSpec(
        QueuePair.Type type,
        CompletionQueueDriver sendCompletions,
        CompletionQueueDriver receiveCompletions,
        @Nullable SharedReceiveQueueDriver sharedReceives,
        int sendDepth,
        int receiveDepth,
        int maxSendPieces,
        int maxReceivePieces,
        int inlineBytes) {}
