package io.davit.core.internal.controller;

import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.PublishedAddresses;
import io.davit.api.PublishedSecret;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A plugin whose every effect is a command, and which publishes a Secret and addresses. Its back
 * end offers another pool each time, so a choice that is not remembered makes a second volume.
 */
public final class CommandedPlugin implements StoragePlugin, Provisioner, Expander, Attacher {
  static final String PUBLISHED_KEY = "canary-published-key";
  private static final Parameter<ObjectRef> INLINE_KEY = Parameter.secret("key").withHelp("A key.");

  private final Commands commands;

  @Inject
  CommandedPlugin(Commands commands) {
    this.commands = commands;
  }

  /** The back end. It answers {@code VERB HANDLE ARGUMENT}. */
  static final class Array {
    final Map<String, Long> sizes = new ConcurrentHashMap<>();
    final Set<String> admitted = ConcurrentHashMap.newKeySet();
    final AtomicInteger creations = new AtomicInteger();
    private final AtomicInteger pools = new AtomicInteger();

    synchronized String serve(List<String> words) {
      String handle = words.get(1);
      switch (words.get(0)) {
        case "place" -> {
          return "pool" + pools.incrementAndGet() + "/" + handle;
        }
        case "create" -> {
          if (sizes.putIfAbsent(handle, Long.valueOf(words.get(2))) == null) {
            creations.incrementAndGet();
          }
        }
        case "grow" -> sizes.computeIfPresent(handle, (key, old) -> Long.valueOf(words.get(2)));
        case "remove" -> sizes.remove(handle);
        case "admit" -> admitted.add(handle + " " + words.get(2));
        case "evict" -> admitted.remove(handle + " " + words.get(2));
        default -> throw new AssertionError("unknown: " + words);
      }
      return "";
    }
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("scripted").parameters(INLINE_KEY).build();
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    // With only one, an id that is never freed stops the next claim.
    return Optional.of(GroupIdRange.of(2000, 2000));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    String handle = request.recall("handle").orElseGet(() -> run(request, "place", request.name()));
    request.remember("handle", handle);
    run(request, "create", handle, Long.toString(request.sizeBytes()));
    ObjectRef name = ObjectRef.of("team", request.name());
    return ProvisionResult.builder(handle, request.sizeBytes())
        .publish(PublishedSecret.of(name, SecretData.ofText(Map.of("key", PUBLISHED_KEY))))
        .publish(PublishedAddresses.of(name, List.of("127.0.0.1"), "volume", request.name()))
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    request.recall("handle").ifPresent(handle -> run(request, "remove", handle));
  }

  @Override
  public void delete(VolumeRequest request) {
    run(request, "remove", request.volume().handle());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long sizeBytes = request.sizeBytes();
    run(request, "grow", request.volume().handle(), Long.toString(sizeBytes));
    return Expansion.complete(sizeBytes);
  }

  @Override
  public String nodeIdentity() {
    return "here";
  }

  @Override
  public Map<String, String> attach(AttachRequest request) {
    run(request, "admit", request.volume().handle(), request.nodeName());
    return Map.of();
  }

  @Override
  public void detach(AttachRequest request) {
    run(request, "evict", request.volume().handle(), request.nodeName());
  }

  /** Is as careless with its credentials as a plugin can be. */
  private String run(Request request, String... words) {
    String login =
        request.secret().flatMap(data -> data.find("key")).map(Secret::reveal).orElse("");
    if (!login.isEmpty()) {
      request.notice("logging in with " + login);
    }
    return commands.run(Command.of(words).withInput(login)).orThrow().stdout();
  }
}
