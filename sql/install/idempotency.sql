-- Idempotency keys

CREATE TABLE idempotency_keys (
    token bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    leased_until timestamptz,  -- NULL once the work is done
    scope text COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    request jsonb,
    response jsonb,
    PRIMARY KEY (scope, key)
);
CREATE INDEX idempotency_keys_expiry ON idempotency_keys (expires_at);
COMMENT ON TABLE idempotency_keys IS 'claims on idempotency keys, and their responses';
SELECT pg_catalog.pg_extension_config_dump('idempotency_keys', '');

-- Rows, not GRANT: pg_dump replays a grant that the database's owner passed on with SET SESSION
-- AUTHORIZATION, which only a superuser can restore. There is no primary key, because several
-- roles that a restore doesn't find all load as the same value.
CREATE TABLE idempotency_roles (role snowflake_role NOT NULL);
ALTER TABLE idempotency_roles REPLICA IDENTITY FULL;
COMMENT ON TABLE idempotency_roles IS 'who may use idempotency keys, besides the database''s owner';
SELECT pg_catalog.pg_extension_config_dump('idempotency_roles', '');

CREATE FUNCTION idempotency_claim(
    scope text, key text, request jsonb DEFAULT NULL,
    ttl interval DEFAULT '24 hours', lease interval DEFAULT '1 minute',
    OUT status text, OUT response jsonb, OUT token bigint
) AS 'MODULE_PATHNAME', 'snowflake_idempotency_claim' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION idempotency_claim(text, text, jsonb, interval, interval) IS
    'claims a key without blocking: new, replay, in_progress or mismatch';

CREATE FUNCTION idempotency_complete(scope text, key text, token bigint, response jsonb)
    RETURNS void
    AS 'MODULE_PATHNAME', 'snowflake_idempotency_complete' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION idempotency_complete(text, text, bigint, jsonb) IS
    'stores the response for a claimed key';

CREATE FUNCTION idempotency_status(scope text, key text, OUT status text, OUT response jsonb)
    AS 'MODULE_PATHNAME', 'snowflake_idempotency_status'
    LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION idempotency_status(text, text) IS
    'a key''s state, without claiming it: unknown, in_progress or done';

CREATE FUNCTION idempotency_purge(batch integer DEFAULT 10000) RETURNS bigint
    AS 'MODULE_PATHNAME', 'snowflake_idempotency_purge' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION idempotency_purge(integer) IS 'deletes expired keys, and returns how many';

CREATE FUNCTION idempotency_grant(role regrole) RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    INSERT INTO @extschema@.idempotency_roles
    SELECT $1 WHERE NOT EXISTS (SELECT FROM @extschema@.idempotency_roles r WHERE r.role = $1::oid)
$$;
COMMENT ON FUNCTION idempotency_grant(regrole) IS 'lets a role''s members use idempotency keys';

CREATE FUNCTION idempotency_revoke(role regrole) RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    DELETE FROM @extschema@.idempotency_roles r WHERE r.role = $1::oid
$$;
COMMENT ON FUNCTION idempotency_revoke(regrole) IS 'undoes idempotency_grant()';

