package org.junit.runner.manipulation;

public abstract class NoTestsRemainException extends Exception {
    private static final long serialVersionUID = 1L;
}
