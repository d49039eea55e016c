package io.davit.core.internal.cluster;

import java.security.SecureRandom;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * TLS for a kubeconfig's {@code tls-server-name}: the server is asked for that name, and its
 * certificate must have it. The JDK's HTTP client has no setting for this, and uses the URL's host.
 */
final class NamedServerTls extends SSLContext {
  NamedServerTls(SSLContext tls, String serverName) {
    super(new Engines(tls, serverName), tls.getProvider(), tls.getProtocol());
  }

  private static final class Engines extends SSLContextSpi {
    private final SSLContext tls;
    private final String serverName;

    Engines(SSLContext tls, String serverName) {
      this.tls = tls;
      this.serverName = serverName;
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
      return new NamedServerEngine(tls.createSSLEngine(serverName, port));
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
      return engineCreateSSLEngine(serverName, -1);
    }

    @Override
    protected SSLParameters engineGetDefaultSSLParameters() {
      return tls.getDefaultSSLParameters();
    }

    @Override
    protected SSLParameters engineGetSupportedSSLParameters() {
      return tls.getSupportedSSLParameters();
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
      return tls.getClientSessionContext();
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
      throw onlyClientEngines();
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
      throw onlyClientEngines();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
      throw onlyClientEngines();
    }

    @Override
    protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
      throw onlyClientEngines();
    }

    private static UnsupportedOperationException onlyClientEngines() {
      return new UnsupportedOperationException("this context only makes a client's engines");
    }
  }
}
