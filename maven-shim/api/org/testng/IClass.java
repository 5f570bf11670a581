package org.testng;

public interface IClass {
    Class<?> getRealClass();
}
