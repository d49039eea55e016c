package io.davit.lab.careless;

import io.davit.api.ErrorKind;

/** Why Davit must refuse a step, and the kind of error that says so. */
enum Obstacle {
  TARGET_TAKEN(ErrorKind.ALREADY_EXISTS),
  OTHER_ACCESS(ErrorKind.ALREADY_EXISTS),
  BLANK_FOR_A_READER(ErrorKind.INVALID),
  NO_DATA(ErrorKind.NOT_FOUND),
  TARGET_BUSY(ErrorKind.IN_USE),
  DEVICE_HELD(ErrorKind.IN_USE),
  MOUNTED(ErrorKind.IN_USE),
  CLAIMED(ErrorKind.IN_USE),
  TWIN(ErrorKind.IN_USE),
  OWNED_HANDLE(ErrorKind.INVALID),
  FIXED_FIELD(ErrorKind.INVALID),
  NAME_TAKEN(ErrorKind.ALREADY_EXISTS),
  UNKNOWN_FILE_SYSTEM(ErrorKind.INVALID),
  WRITER(ErrorKind.IN_USE),
  SNAPSHOT_NAME_TAKEN(ErrorKind.ALREADY_EXISTS),
  SMALLER_THAN_SOURCE(ErrorKind.OUT_OF_RANGE),
  SHRINKING(ErrorKind.INVALID),
  MAY_NOT_GROW(ErrorKind.UNSUPPORTED);

  final ErrorKind kind;

  Obstacle(ErrorKind kind) {
    this.kind = kind;
  }
}
