package org.testng.xml;

public abstract class XmlSuite {
    public abstract String getFileName();
}
