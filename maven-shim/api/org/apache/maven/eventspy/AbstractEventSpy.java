package org.apache.maven.eventspy;

public abstract class AbstractEventSpy {
    public abstract void onEvent(Object event);

    public abstract void close();
}
