package io.adverb.uverbs.kernel;

import io.adverb.DeviceEvent;

/** An object that has asynchronous events. */
interface EventTarget {
    /** Runs under the device's lock. */
    void onEvent(DeviceEvent.Type type);
}
