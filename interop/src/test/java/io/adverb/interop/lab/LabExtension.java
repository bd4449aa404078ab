package io.adverb.interop.lab;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.StoreScope;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Boots the guest once for the whole run, and gives each test a {@link Lab}. JUnit closes both when they are done with. */
final class LabExtension implements ParameterResolver {
    private static final Namespace NAMESPACE = Namespace.create(LabExtension.class);

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Lab.class;
    }

    @Override
    public Lab resolveParameter(ParameterContext parameter, ExtensionContext context) {
        // With several forks Surefire runs each class on its own, so the root context would last for only one.
        Guest guest = context.getStore(StoreScope.LAUNCHER_SESSION, NAMESPACE)
                .getOrComputeIfAbsent(Guest.class, _ -> Guest.boot(), Guest.class);
        return context.getStore(NAMESPACE).getOrComputeIfAbsent(context.getUniqueId(), _ -> new Lab(guest), Lab.class);
    }
}
