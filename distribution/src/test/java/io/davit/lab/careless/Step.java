package io.davit.lab.careless;

/** The kinds of step, and how often each is chosen. One that does not apply takes no step. */
enum Step {
  APPLY_CLASS(4),
  APPLY_CLAIM(12),
  CSI_CREATE(10),
  EXPAND(7),
  EXPORT(3),
  APPLY_COPY(8),
  EDIT_VOLUME(6),
  SNAPSHOT(8),
  RESTORE(5),
  CLONE(6),
  ROLL_BACK(4),
  DELETE_SNAPSHOT(3),
  MOVE(3),
  MOUNT(26),
  WRITE(6),
  UNMOUNT(20),
  DELETE_CLAIM(9),
  DELETE_VOLUME(4),
  FORGET_VOLUME(5),
  CSI_DELETE(4),
  DELETE_CLASS(1),
  OPEN_DESCRIPTOR(4),
  MOUNT_RAW_TARGET(5),
  LET_GO(5),
  UNMOUNT_LAZILY(4),
  REMOVE_DATA(2),
  REMOVE_UNREFERENCED(1),
  REMOVE_NODE_RECORDS(1),
  RESTART(2);

  final int weight;

  Step(int weight) {
    this.weight = weight;
  }

  void takeIn(Play play) {
    switch (this) {
      case APPLY_CLASS -> new CreateActions(play).applyClass();
      case APPLY_CLAIM -> new CreateActions(play).applyClaim();
      case CSI_CREATE -> new CreateActions(play).csiCreate();
      case EXPAND -> new CreateActions(play).expand();
      case EXPORT -> new CopyActions(play).export();
      case APPLY_COPY -> new CopyActions(play).applyCopy();
      case EDIT_VOLUME -> new CopyActions(play).edit();
      case SNAPSHOT -> new SnapshotActions(play).take();
      case RESTORE -> new SnapshotActions(play).restore();
      case CLONE -> new SnapshotActions(play).cloneClaim();
      case ROLL_BACK -> new SnapshotActions(play).rollBack();
      case DELETE_SNAPSHOT -> new SnapshotActions(play).delete();
      case MOVE -> new MoveActions(play).move();
      case MOUNT -> new MountActions(play).mount();
      case WRITE -> new MountActions(play).write();
      case UNMOUNT -> new MountActions(play).unmount();
      case DELETE_CLAIM -> new DeleteActions(play).deleteClaim();
      case DELETE_VOLUME -> new DeleteActions(play).deleteVolume();
      case FORGET_VOLUME -> new DeleteActions(play).forgetVolume();
      case CSI_DELETE -> new DeleteActions(play).csiDelete();
      case DELETE_CLASS -> new DeleteActions(play).deleteClass();
      case OPEN_DESCRIPTOR -> new HandActions(play).openDescriptor();
      case MOUNT_RAW_TARGET -> new HandActions(play).mountRawTarget();
      case LET_GO -> new HandActions(play).letGo();
      case UNMOUNT_LAZILY -> new HandActions(play).unmountLazily();
      case REMOVE_DATA -> new HandActions(play).removeData();
      case REMOVE_UNREFERENCED -> new HandActions(play).removeUnreferenced();
      case REMOVE_NODE_RECORDS -> new HandActions(play).removeNodeRecords();
      case RESTART -> play.byHand("restart the runtimes", play.site::restart);
    }
  }
}
