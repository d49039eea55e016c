package com.example.host;

import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.ProvisionedVolume;
import io.davit.core.ProvisionedVolume.State;
import io.davit.core.VolumeText;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The service's HTTP side. */
@RestController
@RequestMapping("/volumes")
class VolumesController {
  record Summary(String tenant, State state, @Nullable String size) {
    static Summary of(Volume volume, State state) {
      return new Summary(volume.name(), state, Sizes.format(volume.sizeBytes()));
    }

    static Summary of(ProvisionedVolume found) {
      return switch (found.state()) {
        case READY, DELETING, DISPLACED -> of(found.volume(), found.state());
        default -> new Summary(found.name(), found.state(), null);
      };
    }
  }

  private final Tenants tenants;

  VolumesController(Tenants tenants) {
    this.tenants = tenants;
  }

  @GetMapping
  List<Summary> list() {
    return tenants.list().stream().map(Summary::of).toList();
  }

  @GetMapping(path = "/{tenant}", produces = MediaType.APPLICATION_JSON_VALUE)
  String describe(@PathVariable String tenant) {
    return VolumeText.write(tenants.find(tenant).volume());
  }

  @PutMapping("/{tenant}")
  CompletableFuture<Summary> create(@PathVariable String tenant, @RequestParam String size) {
    return tenants.create(tenant, size).thenApply(volume -> Summary.of(volume, State.READY));
  }

  @PatchMapping("/{tenant}")
  Summary grow(@PathVariable String tenant, @RequestParam String size) {
    return Summary.of(tenants.grow(tenant, size), State.READY);
  }

  @DeleteMapping("/{tenant}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(@PathVariable String tenant) {
    tenants.delete(tenant);
  }

  /** An error's message is fit for tenants. Its detail is for operators, and is left out. */
  @ExceptionHandler
  ProblemDetail refuse(StorageException error) {
    HttpStatus status =
        switch (error.kind()) {
          case INVALID, UNSUPPORTED, OUT_OF_RANGE -> HttpStatus.BAD_REQUEST;
          case NOT_FOUND -> HttpStatus.NOT_FOUND;
          case ALREADY_EXISTS, IN_USE -> HttpStatus.CONFLICT;
          case NO_ROOM -> HttpStatus.INSUFFICIENT_STORAGE;
          case BUSY, UNAVAILABLE, OUTCOME_UNKNOWN -> HttpStatus.SERVICE_UNAVAILABLE;
          default -> HttpStatus.INTERNAL_SERVER_ERROR;
        };
    return ProblemDetail.forStatusAndDetail(status, error.getMessage());
  }
}
