package org.testng.xml;

public abstract class XmlClass {
    public abstract void setIndex(int index);
}
