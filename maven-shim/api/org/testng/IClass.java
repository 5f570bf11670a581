package org.testng;

import org.testng.xml.XmlClass;

public interface IClass {
    Class<?> getRealClass();

    XmlClass getXmlClass();
}
