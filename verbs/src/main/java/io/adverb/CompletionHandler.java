package io.adverb;

/** Takes completions from a poll. It runs with no lock held, and may post, poll and close. */
@FunctionalInterface
public interface CompletionHandler {
    /** Takes one completion, which is valid only during the call. If this throws, later completions stay in the queue. */
    void onCompletion(Completion completion);
}
