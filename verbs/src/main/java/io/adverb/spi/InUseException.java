package io.adverb.spi;

/** A close was refused because something still uses the object: {@code EBUSY}. Nothing has changed. */
public final class InUseException extends IllegalStateException {
    public InUseException(String message) {
        super(message);
    }
}
