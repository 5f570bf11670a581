package org.apache.maven.execution;

public abstract class MojoExecutionEvent {}
