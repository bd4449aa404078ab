package io.adverb;

import io.adverb.spi.AddressHandleDriver;

/** A destination for datagrams. Keep it open and unchanged until the sends that name it have completed. */
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;
    final Lifetime lifetime;
    volatile AddressHandleDriver driver;

    AddressHandle(ProtectionDomain domain, AddressVector vector) {
        this.domain = domain;
        driver = domain.driver.createAddressHandle(vector);
        lifetime = domain.adopt(Lifetime.Kind.ADDRESS_HANDLE, this, this::close);
    }

    /** Returns where the handle leads, with the source address that it sends from. */
    public AddressVector addressVector() {
        lifetime.checkOpen();
        return driver.vector();
    }

    /** Points the handle elsewhere. If this throws, the handle is as it was. */
    public void modify(AddressVector vector) {
        synchronized (domain.device.control) {
            lifetime.checkOpen();
            AddressHandleDriver old = driver;
            driver = domain.driver.createAddressHandle(vector);
            old.close();
        }
    }

    /** Closes the handle. A send that names it and has not yet left may fail. */
    @Override
    public void close() {
        try (HeapReserve _ = HeapReserve.lend()) {
            lifetime.close(() -> driver.close());
        }
    }

    @Override
    public String toString() {
        return "AddressHandle[" + driver.vector() + "]";
    }
}
