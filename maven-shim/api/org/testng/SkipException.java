package org.testng;

public abstract class SkipException extends RuntimeException {
    private static final long serialVersionUID = 1L;
}
