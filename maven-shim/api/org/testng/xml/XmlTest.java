package org.testng.xml;

public abstract class XmlTest {
    public abstract XmlSuite getSuite();
}
