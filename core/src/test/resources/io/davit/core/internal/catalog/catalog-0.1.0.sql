PRAGMA application_id = 1145132628;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE objects (
  kind      TEXT NOT NULL,
  namespace TEXT NOT NULL,    -- empty for classes and volumes
  name      TEXT NOT NULL,
  object    TEXT NOT NULL,    -- the Kubernetes object as JSON, with secret values masked
  hidden    TEXT NOT NULL,    -- those values
  pending   INTEGER NOT NULL, -- 1 for a claim that has no volume yet
  PRIMARY KEY (kind, namespace, name)
) STRICT;
INSERT INTO objects VALUES('Secret','default','token','{"apiVersion":"v1","kind":"Secret","metadata":{"name":"token","namespace":"default","uid":"ecd4831d-dfdc-40f2-aa6b-2d5c030f6418","creationTimestamp":"2026-12-25T04:29:48Z"},"data":{"key":"[hidden]"}}','{"data":{"key":"c2FtcGxl"}}',0);
INSERT INTO objects VALUES('Endpoints','default','servers','{"apiVersion":"v1","kind":"Endpoints","metadata":{"name":"servers","namespace":"default","uid":"7cff3ff0-a9f7-4b37-b672-efaecb677d4d","creationTimestamp":"2026-12-25T04:29:48Z"},"subsets":[{"addresses":[{"ip":"127.0.0.2"}]}]}','{}',0);
INSERT INTO objects VALUES('StorageClass','','fast','{"apiVersion":"storage.k8s.io/v1","kind":"StorageClass","metadata":{"name":"fast","uid":"95b7492a-b701-4206-a8c0-ce1c84a9e8ca","creationTimestamp":"2026-12-25T04:29:48Z"},"provisioner":"memory","allowVolumeExpansion":true,"parameters":{"key":"[hidden]"},"reclaimPolicy":"Delete","volumeBindingMode":"Immediate"}','{"key":"inline-sample"}',0);
INSERT INTO objects VALUES('PersistentVolume','','free','{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"free","labels":{"tier":"gold"},"uid":"fc5da8be-6517-4eeb-aed3-db8a8679fa9b","creationTimestamp":"2026-12-25T04:29:48Z"},"spec":{"accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"},"csi":{"driver":"local.davit.io","volumeHandle":"v1:free"},"volumeMode":"Filesystem","persistentVolumeReclaimPolicy":"Retain"},"status":{"phase":"Available"}}','{}',0);
INSERT INTO objects VALUES('PersistentVolume','','reserved','{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"reserved","uid":"7d21befe-3888-4783-b026-9371edc34f9e","creationTimestamp":"2026-12-25T04:29:48Z"},"spec":{"accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"},"csi":{"driver":"local.davit.io","volumeHandle":"v1:reserved"},"volumeMode":"Filesystem","persistentVolumeReclaimPolicy":"Retain","claimRef":{"apiVersion":"v1","kind":"PersistentVolumeClaim","name":"expected","namespace":"default"}},"status":{"phase":"Available"}}','{}',0);
INSERT INTO objects VALUES('Secret','davit-system','davit-class-fast','{"apiVersion":"v1","kind":"Secret","metadata":{"name":"davit-class-fast","namespace":"davit-system","uid":"03b5fed6-8f20-47be-8a22-64b50fb43fd0","creationTimestamp":"2026-12-25T04:29:48Z"},"data":{"key":"[hidden]"}}','{"data":{"key":"aW5saW5lLXNhbXBsZQ=="},"published":true}',0);
INSERT INTO objects VALUES('PersistentVolumeClaim','default','bound','{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"bound","namespace":"default","uid":"11b99f71-5cf6-44de-8a16-2e91cba48caf","creationTimestamp":"2026-12-25T04:29:48Z"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"fast","volumeMode":"Filesystem","volumeName":"pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf"},"status":{"phase":"Bound","accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"}}}','{}',0);
INSERT INTO objects VALUES('PersistentVolume','','pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf','{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf","annotations":{"pv.beta.kubernetes.io/gid":"2000","pv.kubernetes.io/provisioned-by":"memory.davit.io"},"uid":"3e47de39-11b6-429f-a19a-d6a9ccbe15be","creationTimestamp":"2026-12-25T04:29:49Z"},"spec":{"capacity":{"storage":"1Gi"},"accessModes":["ReadWriteOnce"],"volumeMode":"Filesystem","csi":{"driver":"memory.davit.io","volumeHandle":"v1:pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf","volumeAttributes":{"server":"main"}},"persistentVolumeReclaimPolicy":"Delete","storageClassName":"fast","claimRef":{"apiVersion":"v1","kind":"PersistentVolumeClaim","name":"bound","namespace":"default","uid":"11b99f71-5cf6-44de-8a16-2e91cba48caf"}},"status":{"phase":"Bound"}}','{}',0);
INSERT INTO objects VALUES('PersistentVolumeClaim','default','begun','{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"begun","namespace":"default","uid":"ab5a5962-8668-4884-9edb-a6782c099c0e","creationTimestamp":"2026-12-25T04:29:49Z"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}},"storageClassName":"fast","volumeMode":"Filesystem"},"status":{"phase":"Pending","conditions":[{"type":"Bound","status":"False","message":"planted fault in provision"}]}}','{}',1);
CREATE TABLE volumes (
  name        TEXT PRIMARY KEY,
  driver      TEXT, -- null for an in-tree source, as is the handle
  handle      TEXT,
  claim       TEXT, -- NAMESPACE/NAME
  provisioner TEXT, -- null unless this catalog owns the volume, as is the request
  request     TEXT
) STRICT;
INSERT INTO volumes VALUES('free','local.davit.io','v1:free',NULL,NULL,NULL);
INSERT INTO volumes VALUES('reserved','local.davit.io','v1:reserved','default/expected',NULL,NULL);
INSERT INTO volumes VALUES('pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf','memory.davit.io','v1:pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf','default/bound','memory.davit.io','{"name":"pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf","provisioner":"memory","sizeBytes":1073741824,"volumeMode":"Filesystem","parameters":{"key":"davit.io/secret:davit-system/davit-class-fast"},"accessModes":["ReadWriteOnce"],"mountOptions":[],"className":"fast","claim":"default/bound","claimUid":"11b99f71-5cf6-44de-8a16-2e91cba48caf","groupId":2000,"secretRefs":{}}');
CREATE TABLE shelves (
  shelf TEXT NOT NULL, -- a claim's name, or a class with modes and perhaps a label
  size  INTEGER NOT NULL,
  name  TEXT NOT NULL,
  PRIMARY KEY (shelf, size, name)
) STRICT, WITHOUT ROWID;
INSERT INTO shelves VALUES('free   Filesystem 1',1073741824,'free');
INSERT INTO shelves VALUES('free   Filesystem 1 tier=gold',1073741824,'free');
INSERT INTO shelves VALUES('claim default/bound',1073741824,'pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf');
INSERT INTO shelves VALUES('claim default/expected',1073741824,'reserved');
CREATE TABLE intents (
  name    TEXT PRIMARY KEY,
  claim   TEXT,
  request TEXT NOT NULL,
  choices TEXT NOT NULL -- what the plugin has asked to remember
) STRICT;
INSERT INTO intents VALUES('pvc-ab5a5962-8668-4884-9edb-a6782c099c0e','default/begun','{"name":"pvc-ab5a5962-8668-4884-9edb-a6782c099c0e","provisioner":"memory","sizeBytes":1073741824,"volumeMode":"Filesystem","parameters":{"key":"davit.io/secret:davit-system/davit-class-fast"},"accessModes":["ReadWriteOnce"],"mountOptions":[],"className":"fast","claim":"default/begun","claimUid":"ab5a5962-8668-4884-9edb-a6782c099c0e","groupId":2001,"secretRefs":{}}','{"shelf":"\"top\".$"}');
CREATE TABLE group_ids (
  volume   TEXT PRIMARY KEY, -- a volume or an intent
  class    TEXT NOT NULL,
  id       INTEGER NOT NULL,
  ends_run INTEGER NOT NULL  -- 1 if the next id is free
) STRICT;
INSERT INTO group_ids VALUES('pvc-11b99f71-5cf6-44de-8a16-2e91cba48caf','fast',2000,0);
INSERT INTO group_ids VALUES('pvc-ab5a5962-8668-4884-9edb-a6782c099c0e','fast',2001,1);
CREATE INDEX pending_claims ON objects (namespace, name) WHERE pending;
CREATE INDEX volumes_by_handle ON volumes (driver, handle);
CREATE INDEX volumes_by_claim ON volumes (claim);
CREATE INDEX volumes_by_provisioner ON volumes (provisioner, name);
CREATE INDEX shelves_by_volume ON shelves (name);
CREATE INDEX intents_by_claim ON intents (claim);
CREATE INDEX group_ids_by_class ON group_ids (class, id);
CREATE INDEX group_id_run_ends ON group_ids (class, id) WHERE ends_run;
COMMIT;
