package io.adverb.spi;

import io.adverb.DeviceEvent;

/** Hears the asynchronous events of one object. */
@FunctionalInterface
public interface EventListener {
    /** The port is 0 unless the event is a port's. */
    void onEvent(DeviceEvent.Type type, int port);
}
