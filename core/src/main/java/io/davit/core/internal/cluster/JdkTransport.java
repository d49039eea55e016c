package io.davit.core.internal.cluster;

import io.davit.core.internal.support.Threads;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** fabric8's JDK transport, with a bound on its threads and with {@code tls-server-name}. */
final class JdkTransport extends JdkHttpClientFactory {
  private static final int THREADS = 3;
  private static final int IDLE_SECONDS = 5;

  private final @Nullable SSLContext tls;

  private JdkTransport(@Nullable SSLContext tls) {
    this.tls = tls;
  }

  static HttpClient.Builder builder(@Nullable SSLContext tls, @Nullable String serverName) {
    HttpClient.Factory factory =
        new JdkTransport(
            tls == null || serverName == null || serverName.isEmpty()
                ? tls
                : new NamedServerTls(tls, serverName));
    return factory.newBuilder();
  }

  @Override
  protected java.net.http.HttpClient.Builder createNewHttpClientBuilder() {
    // Never shut down: it must outlive the client to close the connections that time out.
    ThreadPoolExecutor threads =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Threads.named("api"));
    threads.allowCoreThreadTimeOut(true);
    java.net.http.HttpClient.Builder builder =
        java.net.http.HttpClient.newBuilder().executor(threads);
    return tls == null ? builder : builder.sslContext(tls);
  }
}
