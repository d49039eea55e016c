package io.davit.crash;

/** What stands between a runtime and the outside world during one operation. */
interface Interference {
  Interference NONE =
      new Interference() {
        @Override
        public <T> T around(Effect<T> effect) {
          return effect.work().get();
        }
      };

  <T> T around(Effect<T> effect);

  /** The runtime reads the mount table or the catalog, which changes nothing. */
  default void reading(String label) {}

  /** A back end has done one of the several steps of an effect. */
  default void partway(String label) {}
}
