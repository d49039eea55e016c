CREATE TABLE objects (
  kind      TEXT NOT NULL,
  namespace TEXT NOT NULL,    -- empty for classes and volumes
  name      TEXT NOT NULL,
  object    TEXT NOT NULL,    -- the Kubernetes object as JSON, with secret values masked
  hidden    TEXT NOT NULL,    -- those values
  pending   INTEGER NOT NULL, -- 1 for a claim that has no volume yet
  PRIMARY KEY (kind, namespace, name)
) STRICT;
CREATE INDEX pending_claims ON objects (namespace, name) WHERE pending;

CREATE TABLE volumes (
  name        TEXT PRIMARY KEY,
  driver      TEXT, -- null for an in-tree source, as is the handle
  handle      TEXT,
  claim       TEXT, -- NAMESPACE/NAME
  provisioner TEXT, -- null unless this catalog owns the volume, as is the request
  request     TEXT
) STRICT;
CREATE INDEX volumes_by_handle ON volumes (driver, handle);
CREATE INDEX volumes_by_claim ON volumes (claim);
CREATE INDEX volumes_by_provisioner ON volumes (provisioner, name);

CREATE TABLE shelves (
  shelf TEXT NOT NULL, -- a claim's name, or a class with modes and perhaps a label
  size  INTEGER NOT NULL,
  name  TEXT NOT NULL,
  PRIMARY KEY (shelf, size, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX shelves_by_volume ON shelves (name);

CREATE TABLE intents (
  name    TEXT PRIMARY KEY,
  claim   TEXT,
  request TEXT NOT NULL,
  choices TEXT NOT NULL -- what the plugin has asked to remember
) STRICT;
CREATE INDEX intents_by_claim ON intents (claim);

CREATE TABLE group_ids (
  volume   TEXT PRIMARY KEY, -- a volume or an intent
  class    TEXT NOT NULL,
  id       INTEGER NOT NULL,
  ends_run INTEGER NOT NULL  -- 1 if the next id is free
) STRICT;
CREATE INDEX group_ids_by_class ON group_ids (class, id);
CREATE INDEX group_id_run_ends ON group_ids (class, id) WHERE ends_run;
