package io.davit.standin.azure;

/** The operations that the stand-in serves. Those on shares cover both of Azure's APIs. */
public enum Call {
  TOKEN,
  MANAGED_IDENTITY_TOKEN,
  DESCRIBE_CLOUD,
  LIST_ACCOUNTS,
  GET_ACCOUNT,
  CREATE_ACCOUNT,
  POLL_CREATION,
  LIST_KEYS,
  SET_FILE_SERVICE,
  LIST_SHARES,
  GET_SHARE,
  CREATE_SHARE,
  UPDATE_SHARE,
  DELETE_SHARE
}
