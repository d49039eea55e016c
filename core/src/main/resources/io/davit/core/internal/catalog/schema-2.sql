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
