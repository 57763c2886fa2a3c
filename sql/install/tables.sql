-- The tables of a new installation. src/server/members.cpp lists their columns too.

-- For old_dumps.sql.
SELECT pg_catalog.set_config('snowflake_install.had_schema'::text,
    (pg_catalog.to_regnamespace('snowflake_internal'::text) IS NOT NULL)::text, true);

-- The schema ends up no member of the extension, so that a dump creates it first and thereby tells
-- where its rows go. Leaving also erases the record of the grant as the extension's own.
DO $$
BEGIN
    IF pg_catalog.current_schema() OPERATOR(pg_catalog.=) 'snowflake_internal'::pg_catalog.name THEN
        PERFORM @extschema@._snowflake_provide_schema();
        RETURN;
    ELSIF pg_catalog.to_regnamespace('snowflake_internal'::pg_catalog.text) IS NOT NULL THEN
        ALTER EXTENSION snowflake ADD SCHEMA snowflake_internal;
    END IF;
    PERFORM @extschema@._snowflake_provide_schema();
    ALTER EXTENSION snowflake DROP SCHEMA snowflake_internal;
END
$$;

CREATE SEQUENCE snowflake_internal.snowflake_mark MINVALUE 0;
COMMENT ON SEQUENCE snowflake_internal.snowflake_mark IS
    'a time that no Snowflake id of this database exceeds; never set it by hand';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.snowflake_mark', '');

-- Not dumped: a restored database has inherited nothing.
CREATE SEQUENCE snowflake_internal.snowflake_origin MINVALUE 0;
COMMENT ON SEQUENCE snowflake_internal.snowflake_origin IS
    'tells which server last used this database''s machine id';

CREATE TABLE snowflake_internal.short_code_keys (
    name text COLLATE pg_catalog."C" CONSTRAINT short_code_keys_pkey PRIMARY KEY,
    length integer NOT NULL,
    secret bytea NOT NULL,
    used_by snowflake_role NOT NULL
) USING heap;
COMMENT ON TABLE snowflake_internal.short_code_keys IS 'the secrets of keyed short codes';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.short_code_keys', '');

CREATE TABLE snowflake_internal.snowflake_machine_registry (
    machine_id integer PRIMARY KEY,
    name text COLLATE pg_catalog."C" NOT NULL UNIQUE,
    registered_at timestamptz NOT NULL,
    retired_at timestamptz
) USING heap;
COMMENT ON TABLE snowflake_internal.snowflake_machine_registry IS 'the rows of snowflake_machines';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.snowflake_machine_registry', '');

-- With the reader's rights, or GRANT ... ON ALL TABLES would open the registry through the view.
CREATE VIEW snowflake_machines WITH (security_invoker = true) AS
SELECT name, machine_id, registered_at, retired_at
FROM snowflake_internal.snowflake_machine_registry;
COMMENT ON VIEW snowflake_machines IS 'the machine ids that this database has handed out';

CREATE TABLE snowflake_internal.idempotency_keys (
    token bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    leased_until timestamptz,  -- NULL once the work is done
    scope text COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    request jsonb,
    response jsonb,
    PRIMARY KEY (scope, key)
) USING heap;
CREATE INDEX idempotency_keys_expiry ON snowflake_internal.idempotency_keys (expires_at);
COMMENT ON TABLE snowflake_internal.idempotency_keys IS
    'claims on idempotency keys, and their responses';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.idempotency_keys', '');

-- Rows, not GRANT: pg_dump replays a grant that the database's owner passed on with SET SESSION
-- AUTHORIZATION, which only a superuser can restore. There is no primary key, because several
-- roles that a restore doesn't find all load as the same value.
CREATE TABLE snowflake_internal.idempotency_roles (role snowflake_role NOT NULL) USING heap;
ALTER TABLE snowflake_internal.idempotency_roles REPLICA IDENTITY FULL;
COMMENT ON TABLE snowflake_internal.idempotency_roles IS
    'who may use idempotency keys, besides the database''s owner';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.idempotency_roles', '');

