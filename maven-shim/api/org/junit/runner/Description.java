package org.junit.runner;

import java.util.ArrayList;

public abstract class Description {
    public abstract String getDisplayName();

    public abstract String getClassName();

    public abstract String getMethodName();

    public abstract ArrayList<Description> getChildren();
}
