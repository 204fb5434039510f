CREATE TABLE graphc_schema (version bigint NOT NULL);
CREATE TABLE graphc_plans (hash text COLLATE "C" PRIMARY KEY, data bytea NOT NULL);
CREATE TABLE graphc_runs (
  key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE, graph text NOT NULL, dir bytea NOT NULL,
  plan_hash text COLLATE "C" NOT NULL REFERENCES graphc_plans, status text NOT NULL, seq bigint NOT NULL,
  created bigint NOT NULL, updated bigint NOT NULL, expires bigint NOT NULL DEFAULT 0,
  failures bigint NOT NULL DEFAULT 0, dead_letters bigint NOT NULL DEFAULT 0,
  owner text NOT NULL, lease_until bigint NOT NULL DEFAULT 0, stop bigint NOT NULL DEFAULT 0);
CREATE INDEX graphc_runs_by_time ON graphc_runs (created, id);
CREATE INDEX graphc_runs_by_graph ON graphc_runs (graph, created, id);
CREATE INDEX graphc_runs_by_status ON graphc_runs (status, created, id);
CREATE INDEX graphc_runs_by_plan ON graphc_runs (plan_hash);
CREATE TABLE graphc_records (key bigint PRIMARY KEY, data bytea NOT NULL);
ALTER TABLE graphc_runs ALTER key RESTART WITH 8; -- after the seven runs that are copied in
