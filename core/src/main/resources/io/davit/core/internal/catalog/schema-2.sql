-- A process of release 0.1.0 may still have the file open, so this only adds.

-- Where volumes may be, though no class or volume points there any more.
CREATE TABLE places (
  name       TEXT PRIMARY KEY,
  request    TEXT NOT NULL,   -- a request that reaches the back end, without its inline keys
  hidden     TEXT NOT NULL,   -- those keys
  holds_data INTEGER NOT NULL -- 1 if a volume was forgotten there
) STRICT;

-- Has one row until something is stored. That tells a catalog whose objects have all been
-- deleted from an empty one that has taken its place.
CREATE TABLE brand_new (yes INTEGER NOT NULL) STRICT;
INSERT INTO brand_new SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM objects) AND NOT EXISTS (SELECT 1 FROM intents);
CREATE TRIGGER first_intent AFTER INSERT ON intents BEGIN DELETE FROM brand_new WHERE yes; END;
CREATE TRIGGER first_object AFTER INSERT ON objects BEGIN DELETE FROM brand_new WHERE yes; END;

-- A row is written before the back end hears of the snapshot, and is its intent until it is taken.
CREATE TABLE snapshots (
  key      TEXT PRIMARY KEY,     -- its name on the back end
  object   TEXT NOT NULL UNIQUE, -- NAMESPACE/NAME of its VolumeSnapshot
  csi_name TEXT,                 -- what a CSI client calls it
  plugin   TEXT NOT NULL,        -- a driver name
  source   TEXT NOT NULL,        -- the volume as it was
  request  TEXT,                 -- what that was provisioned from, if it was owned
  retain   INTEGER NOT NULL,     -- 1 if its data outlives its VolumeSnapshot
  choices  TEXT NOT NULL,
  handle   TEXT,                 -- null until it is taken, as is the snapshot
  snapshot TEXT,
  UNIQUE (plugin, csi_name)
) STRICT;
CREATE INDEX snapshots_by_handle ON snapshots (plugin, handle);
CREATE INDEX snapshots_by_volume ON snapshots (source ->> 'name');

-- A row is written before the new volume is asked for, and stays until the move has ended.
CREATE TABLE moves (
  claim      TEXT PRIMARY KEY, -- NAMESPACE/NAME
  claim_uid  TEXT NOT NULL,
  phase      TEXT NOT NULL,
  swapped    INTEGER NOT NULL, -- 1 while the claim has the new volume
  old_volume TEXT NOT NULL,
  new_volume TEXT NOT NULL,    -- a volume or an intent, or neither yet
  from_class TEXT,
  to_class   TEXT NOT NULL,
  size       INTEGER NOT NULL,
  started_at TEXT NOT NULL
) STRICT;
