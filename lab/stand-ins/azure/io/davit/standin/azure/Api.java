package io.davit.standin.azure;

/** One of the services behind the stand-in's address. */
interface Api {
  /** Names the operation, or refuses a request that is none. */
  Call identify(Incoming request);

  Reply serve(Call call, Incoming request);

  Reply describe(Refusal refusal);
}
