package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.testkit.FakeNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;

/** Takes one claim through its life on a {@link CommandedPlugin}, in the part of Kubernetes. */
abstract class ClaimLifeFixture extends ControllerFixture {
  final CommandedPlugin.Array array = new CommandedPlugin.Array();
  String className = "fast";
  private String volume = "";
  private int lives;
  private long size;

  enum Step {
    PROVISION,
    EXPAND,
    ATTACH,
    DETACH,
    DELETE;

    List<Step> history() {
      return switch (this) {
        case PROVISION -> List.of();
        case DETACH -> List.of(PROVISION, ATTACH);
        default -> List.of(PROVISION);
      };
    }
  }

  @BeforeEach
  void addNode() {
    readyNode("node1");
    create(
        ApiResource.CSI_NODE,
        "node1",
        "{'spec':{'drivers':[{'name':'scripted.davit.io','nodeID':'node1/here'}]}}");
  }

  /** Answers a command of the plugin. */
  abstract CommandResult serve(Command command);

  @Override
  DavitBuilder runtime() {
    return Davit.builder()
        .home(home)
        .localPlugin(false)
        .plugin(CommandedPlugin.class)
        .decorate(
            Commands.class,
            real -> {
              FakeNode node = new FakeNode();
              Stream.of("place", "create", "grow", "remove", "admit", "evict")
                  .forEach(verb -> node.program(verb, this::serve));
              return node.commands();
            });
  }

  void ask(Step step) {
    switch (step) {
      case PROVISION -> {
        lives++;
        size = Sizes.GIB;
        array.creations.set(0);
        volume = claim(name(), className);
      }
      case EXPAND -> {
        size = 2 * Sizes.GIB;
        patch(ApiResource.CLAIM, name(), "{'spec':{'resources':{'requests':{'storage':'2Gi'}}}}");
      }
      case ATTACH ->
          create(
              ApiResource.ATTACHMENT,
              name(),
              "{'spec':{'attacher':'%s','nodeName':'node1','source':{'persistentVolumeName':'%s'}}}"
                  .formatted(ScriptedPlugin.DRIVER, volume));
      case DETACH -> admin.delete(ApiResource.ATTACHMENT, "", name());
      case DELETE -> release(name(), volume);
    }
  }

  /** Returns whether the cluster's objects say that the step is done. */
  boolean isDone(Step step) {
    return switch (step) {
      case PROVISION ->
          admin.find(ApiResource.VOLUME, "", volume).isPresent() && intents().isEmpty();
      case EXPAND ->
          get(ApiResource.CLAIM, name()).at("/status/capacity/storage").asText().equals("2Gi");
      case ATTACH -> get(ApiResource.ATTACHMENT, name()).at("/status/attached").asBoolean();
      case DETACH -> admin.find(ApiResource.ATTACHMENT, "", name()).isEmpty();
      case DELETE -> admin.find(ApiResource.VOLUME, "", volume).isEmpty();
    };
  }

  /** Waits for a step, and holds the back end against what the objects say. */
  void finish(Step step) {
    eventually(() -> assertThat(isDone(step)).as("%s is done", step).isTrue());
    assertThat(array.creations).as("volumes created").hasValue(1);
    assertThat(array.admitted).as("nodes let in").hasSize(step == Step.ATTACH ? 1 : 0);
    if (step == Step.DELETE) {
      assertThat(leftovers()).isEmpty();
      return;
    }

    Volume recorded = PersistentVolumes.readCsi(get(ApiResource.VOLUME, volume));
    assertThat(recorded.sizeBytes()).isEqualTo(size);
    assertThat(array.sizes).isEqualTo(Map.of(recorded.handle(), size));
    if (step == Step.PROVISION) {
      for (ApiResource kind :
          List.of(ApiResource.SECRET, ApiResource.ENDPOINTS, ApiResource.SERVICE)) {
        assertThat(admin.find(kind, "team", volume)).as("the published %s", kind).isPresent();
      }
      phase(volume, "Bound");
      patch(
          ApiResource.CLAIM,
          name(),
          "{'spec':{'volumeName':'%s'},'status':{'phase':'Bound','capacity':{'storage':'1Gi'}}}"
              .formatted(volume));
    }
  }

  void deleteClaim() {
    admin.delete(ApiResource.ATTACHMENT, "", name());
    admin.delete(ApiResource.CLAIM, "team", name());
  }

  /** Releases the volume whenever its object appears, and waits until all is gone. */
  void awaitNoTrace() {
    eventually(
        () -> {
          admin
              .find(ApiResource.VOLUME, "", volume)
              .filter(object -> !object.at("/status/phase").asText().equals("Released"))
              .ifPresent(object -> releaseUnlessGone());
          assertThat(leftovers()).isEmpty();
        });
  }

  private void releaseUnlessGone() {
    try {
      phase(volume, "Released");
    } catch (StorageException e) {
      assertThat(e.kind()).isEqualTo(ErrorKind.NOT_FOUND);
    }
  }

  /** Intents come first: while there is one, anything else may yet appear. */
  private List<String> leftovers() {
    List<String> all = new ArrayList<>();
    intents().forEach(intent -> all.add("the intent of " + intent.spec().name()));
    for (ApiResource kind :
        List.of(
            ApiResource.VOLUME,
            ApiResource.ATTACHMENT,
            ApiResource.SECRET,
            ApiResource.ENDPOINTS,
            ApiResource.SERVICE)) {
      admin
          .list(kind, kind.namespaced() ? "team" : "")
          .forEach(object -> all.add(kind + " " + Meta.name(object)));
    }
    all.addAll(array.sizes.keySet());
    all.addAll(array.admitted);
    return all;
  }

  private String name() {
    return "data" + lives;
  }
}
