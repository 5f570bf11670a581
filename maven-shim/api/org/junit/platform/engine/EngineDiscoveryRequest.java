package org.junit.platform.engine;

public interface EngineDiscoveryRequest {
    ConfigurationParameters getConfigurationParameters();
}
