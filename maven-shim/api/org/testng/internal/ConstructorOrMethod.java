package org.testng.internal;

public abstract class ConstructorOrMethod {
    public abstract Class<?>[] getParameterTypes();

    public abstract Class<?> getDeclaringClass();
}
