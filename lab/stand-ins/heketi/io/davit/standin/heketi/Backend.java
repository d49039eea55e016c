package io.davit.standin.heketi;

/** Does a job's work. An exception fails the job with its message, as Gluster's output would. */
public interface Backend {
  /** Does nothing, like Heketi's own mock executor. */
  Backend MEMORY =
      new Backend() {
        @Override
        public void create(HeketiVolume volume) {}

        @Override
        public void expand(HeketiVolume volume, long addedGib) {}

        @Override
        public void delete(HeketiVolume volume) {}
      };

  void create(HeketiVolume volume);

  void expand(HeketiVolume volume, long addedGib);

  void delete(HeketiVolume volume);
}
