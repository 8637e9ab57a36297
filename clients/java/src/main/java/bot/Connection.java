package bot;

import static java.util.concurrent.TimeUnit.SECONDS;

import arena.v1.Referee.Hello;
import arena.v1.Referee.PlayRequest;
import arena.v1.Referee.PlayResponse;
import arena.v1.Referee.Reply;
import arena.v1.RefereeServiceGrpc;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.File;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import sun.misc.Signal;

/** Keeps a stream open to the arena: one after another, for as long as the bot runs. */
final class Connection {
  /** The bot cannot play, and trying again would not help. */
  static final class Refused extends Exception {
    private static final long serialVersionUID = 1;

    Refused(String message) {
      super(message);
    }
  }

  private static final Set<Status.Code> FINAL =
      Set.of(
          Status.Code.UNAUTHENTICATED,
          Status.Code.PERMISSION_DENIED,
          Status.Code.INVALID_ARGUMENT,
          Status.Code.UNIMPLEMENTED,
          Status.Code.ABORTED);

  // Clocks run on while the bot is away, so the first retries come quickly.
  private static final long FIRST_PAUSE_MS = 50;
  private static final long LONGEST_PAUSE_MS = 2000;
  // A proxy answers pings itself, and may report a stream's end only at the bot's next frame.
  private static final long HEARTBEAT_S = 3;

  private final String address = setting("ARENA_ADDR", "localhost:50051");
  private final ChannelCredentials credentials = credentials();
  private final Metadata metadata = new Metadata();
  private final Hello hello =
      Hello.newBuilder()
          .setVersion(setting("ARENA_VERSION", "dev"))
          .setCapacity(1)
          .setInstanceId(UUID.randomUUID().toString())
          .build();
  private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  private final CompletableFuture<Void> stopping = new CompletableFuture<>();
  private final Function<PlayResponse, List<Reply>> receive;
  private long pauseMs = FIRST_PAUSE_MS;
  private boolean welcomed;

  Connection(Function<PlayResponse, List<Reply>> receive) throws Refused {
    this.receive = receive;
    String token = setting("ARENA_TOKEN", "");
    if (token.isEmpty()) {
      throw new Refused("Set ARENA_TOKEN to the token from `arena bot register NAME`.");
    }
    String port = address.substring(address.lastIndexOf(':') + 1);
    boolean hasPort = address.matches(".+:\\d{1,5}") && Integer.parseInt(port) < 65536;
    if (!hasPort && !address.startsWith("unix:")) {
      throw new Refused("Write ARENA_ADDR like localhost:50051.");
    }
    var authorization = Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    metadata.put(authorization, "Bearer " + token);
  }

  /** Hands each frame to {@code receive} until a signal stops the bot, or the arena refuses it. */
  void play() throws InterruptedException, Refused {
    // A shutdown hook would not hear the second signal.
    Signal.handle(new Signal("INT"), signal -> stop());
    Signal.handle(new Signal("TERM"), signal -> stop());
    try {
      while (!stopping.isDone()) {
        Status ending = converse();
        if (isFinal(ending)) {
          throw new Refused(ending.getDescription());
        }
        if (pauseMs == FIRST_PAUSE_MS && !stopping.isDone()) {
          Object reason = ending.getCause() != null ? ending.getCause() : ending.getDescription();
          System.err.println("No arena at " + address + " (" + reason + "). Trying again.");
        }
        Thread.sleep(pauseMs);
        pauseMs = Math.min(LONGEST_PAUSE_MS, pauseMs * 6 / 5);
      }
    } finally {
      loop.shutdownGracefully(0, 1, SECONDS);
    }
  }

  /** Says whether trying again would not help. */
  private boolean isFinal(Status ending) {
    boolean fromProxy =
        ending.getCode() == Status.Code.UNIMPLEMENTED
            || String.valueOf(ending.getDescription()).contains("HTTP status code");
    // After a welcome the address is known to be right, so a proxy's error will pass.
    return FINAL.contains(ending.getCode()) && !(welcomed && fromProxy);
  }

  /** Plays on one stream until it ends, and says why it did. */
  private Status converse() throws Refused {
    // A new channel dials at once. An old one would first wait out its own back-off.
    ManagedChannel channel = channel();
    var stream = new Stream();
    stream.open(channel);
    CompletableFuture.anyOf(stopping, stream.ending).join();
    if (!stream.ending.isDone()) {
      stream.send(PlayRequest.newBuilder().setDrain(true));
    }
    Status ending = stream.ending.join();
    channel.shutdownNow();
    return ending;
  }

  private final class Stream implements StreamObserver<PlayResponse> {
    final CompletableFuture<Status> ending = new CompletableFuture<>();
    private StreamObserver<PlayRequest> requests;

    synchronized void open(ManagedChannel channel) {
      var authorize = MetadataUtils.newAttachHeadersInterceptor(metadata);
      requests = RefereeServiceGrpc.newStub(channel).withInterceptors(authorize).play(this);
      send(PlayRequest.newBuilder().setHello(hello));
      // No proxy stands before a socket, and a runner's counts empty frames against its bot.
      if (!address.startsWith("unix:")) {
        Runnable beat = () -> send(PlayRequest.newBuilder());
        var heartbeat = loop.scheduleWithFixedDelay(beat, HEARTBEAT_S, HEARTBEAT_S, SECONDS);
        ending.thenRun(() -> heartbeat.cancel(false));
      }
    }

    synchronized void send(PlayRequest.Builder frame) {
      requests.onNext(frame.build());
    }

    @Override
    public void onNext(PlayResponse frame) {
      if (frame.hasWelcome()) {
        pauseMs = FIRST_PAUSE_MS;
        welcomed = true;
        System.out.printf("Connected as %s. Waiting for games.%n", frame.getWelcome().getBot());
      }
      List<Reply> replies = receive.apply(frame);
      if (!replies.isEmpty()) {
        send(PlayRequest.newBuilder().addAllReplies(replies));
      }
    }

    @Override
    public void onError(Throwable error) {
      ending.complete(Status.fromThrowable(error));
    }

    @Override
    public void onCompleted() {
      ending.complete(Status.OK.withDescription("it closed the stream"));
    }
  }

  private ManagedChannel channel() throws Refused {
    try {
      NettyChannelBuilder builder;
      if (address.startsWith("unix:")) {
        var path = UnixDomainSocketAddress.of(address.substring("unix:".length()));
        builder =
            NettyChannelBuilder.forAddress(path, credentials)
                .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .overrideAuthority("localhost");
      } else {
        builder =
            NettyChannelBuilder.forTarget("dns:///" + address, credentials)
                .channelType(NioSocketChannel.class);
      }
      // grpc-java pings no more often than every 10 seconds.
      builder.keepAliveTime(10, SECONDS).keepAliveTimeout(5, SECONDS);
      return builder.eventLoopGroup(loop).build();
    } catch (IllegalArgumentException error) {
      throw new Refused("Check ARENA_ADDR and ARENA_TLS_CA: " + error.getMessage());
    }
  }

  private static ChannelCredentials credentials() throws Refused {
    String authority = setting("ARENA_TLS_CA", "");
    if (authority.isEmpty()) {
      boolean tls = setting("ARENA_TLS", "").equals("1");
      return tls ? TlsChannelCredentials.create() : InsecureChannelCredentials.create();
    }
    try {
      return TlsChannelCredentials.newBuilder().trustManager(new File(authority)).build();
    } catch (IOException error) {
      throw new Refused("Cannot read ARENA_TLS_CA: " + error.getMessage());
    }
  }

  private void stop() {
    if (stopping.isDone()) {
      System.exit(1);
    }
    System.err.println("Stopping after any running game. Press Ctrl-C to quit now.");
    stopping.complete(null);
  }

  private static String setting(String name, String fallback) {
    String value = System.getenv().getOrDefault(name, "").strip();
    return value.isEmpty() ? fallback : value;
  }
}
