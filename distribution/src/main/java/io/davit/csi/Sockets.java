package io.davit.csi;

import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator;
import io.grpc.netty.shaded.io.netty.buffer.UnpooledByteBufAllocator;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/**
 * Opens gRPC servers that share one I/O thread. Each call gets a thread, so a hung one delays none.
 */
final class Sockets implements AutoCloseable {
  private static final Duration GRACE = Duration.ofSeconds(20);

  // Calls are few and small: a pool would hold megabytes to no purpose.
  private final ByteBufAllocator buffers = new UnpooledByteBufAllocator(false);
  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("davit-csi-io", true), NioIoHandler.newFactory());
  private final ExecutorService calls =
      Executors.newCachedThreadPool(new DefaultThreadFactory("davit-csi", true));

  /** A server and its socket. Closing it refuses new calls, and lets those under way end. */
  record Listener(SocketFile file, Server server) implements AutoCloseable {
    @Override
    public void close() {
      file.close();
      server.shutdown();
    }
  }

  private final Set<Server> servers = ConcurrentHashMap.newKeySet();

  Listener open(Path path, BindableService... services) {
    SocketFile file = SocketFile.claim(path);
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(file.privatePath()))
            .channelType(NioServerDomainSocketChannel.class)
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .withOption(ChannelOption.ALLOCATOR, buffers)
            .withChildOption(ChannelOption.ALLOCATOR, buffers)
            .withChildOption(ChannelOption.SO_KEEPALIVE, null)
            .permitKeepAliveTime(1, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true)
            .executor(calls);
    List.of(services).forEach(builder::addService);
    Listener listener = new Listener(file, builder.build());
    try {
      listener.server().start();
      file.publish();
    } catch (IOException e) {
      listener.close();
      throw SocketFile.cannotListen(path, e);
    }
    servers.removeIf(Server::isTerminated);
    servers.add(listener.server());
    return listener;
  }

  /** Waits a while for calls under way. Close the listeners first. */
  @Override
  public void close() {
    long end = System.nanoTime() + GRACE.toNanos();
    try {
      for (Server server : servers) {
        server.awaitTermination(end - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
      // A call goes on after its caller has left, when its server no longer counts it.
      calls.shutdown();
      if (!calls.awaitTermination(end - System.nanoTime(), TimeUnit.NANOSECONDS)) {
        LoggerFactory.getLogger(Sockets.class)
            .warn("stopping with calls under way; their callers will repeat them");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    calls.shutdownNow();
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(5, TimeUnit.SECONDS);
  }
}
