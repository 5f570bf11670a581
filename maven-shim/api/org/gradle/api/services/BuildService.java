package org.gradle.api.services;

public interface BuildService<T extends BuildServiceParameters> {}
