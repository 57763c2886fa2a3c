-- The keys of short codes and public ids

CREATE FUNCTION @internal@.is_citus_worker() RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    catalog regclass := to_regclass('pg_catalog.pg_dist_local_group');
    is_worker boolean := false;
BEGIN
    IF catalog IS NOT NULL THEN
        EXECUTE format('SELECT groupid <> 0 FROM %s', catalog) INTO is_worker;
    END IF;
    RETURN is_worker;
END
$$;

-- The checks are here and not on the table, because a failed constraint prints the row.
CREATE FUNCTION short_code_create_key(
    name text, length integer DEFAULT 7, secret bytea DEFAULT NULL, used_by regrole DEFAULT NULL
) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stored boolean;
BEGIN
    IF NOT pg_has_role('pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'must be the database''s owner to create a short code key';
    ELSIF name IS NULL OR @internal@.utf8_length(name) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('a key''s name must have 1 to 255 bytes, not %L', left(name, 120));
    ELSIF length IS NULL OR length NOT BETWEEN 4 AND 11 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('length must be between 4 and 11, not %s',
                coalesce(length::text, 'NULL'));
    ELSIF octet_length(secret) <> 16 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('a secret must have 16 bytes, not %s', octet_length(secret)),
            HINT = 'Leave it out to get a random one.';
    END IF;

    -- The statement draws the secret itself, since a parameter can be logged with its plan. One
    -- random UUID has only 122 random bits.
    EXECUTE format('INSERT INTO %s (name, length, secret, used_by)
        VALUES ($1, $2, coalesce($3, substr(
            sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 1, 16)), $4)
        ON CONFLICT DO NOTHING RETURNING true',
        @internal@.own_table('short_code_keys'::text))
    INTO stored USING name, length, secret, coalesce(used_by, quote_ident(current_user)::regrole);
    IF stored IS NULL THEN
        RAISE duplicate_object USING
            MESSAGE = format('short code key "%s" already exists', name),
            HINT = 'A key never changes, because its codes depend on it. Use another name.';
    ELSIF secret IS NULL AND @internal@.is_citus_worker() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot draw a secret for key "%s" on a Citus worker', name),
            DETAIL = 'The other nodes would decode its codes to wrong numbers.',
            HINT = 'Create the key on the coordinator, and copy it to the workers.';
    END IF;
END
$$;
COMMENT ON FUNCTION short_code_create_key(text, integer, bytea, regrole) IS
    'stores a secret for keyed codes and public ids';

CREATE FUNCTION short_code_grant_key(name text, used_by regrole) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    changed boolean;
BEGIN
    EXECUTE format('UPDATE %s SET used_by = $2 WHERE name = $1 COLLATE "C" RETURNING true',
        @internal@.own_table('short_code_keys'::text))
    INTO changed USING name, used_by;
    IF changed IS NULL THEN
        RAISE undefined_object USING
            MESSAGE = format('short code key "%s" does not exist', left(name, 120));
    END IF;
END
$$;
COMMENT ON FUNCTION short_code_grant_key(text, regrole) IS
    'replaces the role whose members may use a key';

-- The length's default is NULL here, to tell it from a 7 that was given.
CREATE FUNCTION short_code_ensure_key(
    name text, length integer DEFAULT NULL, secret bytea DEFAULT NULL, used_by regrole DEFAULT NULL
) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    differences text;
BEGIN
    PERFORM @extschema@.short_code_create_key(name, coalesce(length, 7), secret, used_by);
EXCEPTION WHEN duplicate_object THEN
    EXECUTE format($query$
        SELECT concat_ws(' and ', CASE WHEN length <> $2 THEN 'length' END,
            CASE WHEN secret <> $3 THEN 'secret' END, CASE WHEN used_by <> $4::oid THEN 'role' END)
        FROM %s WHERE name = $1 COLLATE "C"
    $query$, @internal@.own_table('short_code_keys'::text))
    INTO differences USING name, length, secret, used_by;
    IF differences <> '' THEN
        RAISE duplicate_object USING
            MESSAGE = format('short code key "%s" already exists with another %s',
                name, differences),
            HINT = 'Compare with short_code_list_keys(). Only the role can be changed.';
    END IF;
END
$$;
COMMENT ON FUNCTION short_code_ensure_key(text, integer, bytea, regrole) IS
    'stores a key unless it exists and agrees with what is given';

CREATE FUNCTION short_code_drop_key(name text) RETURNS void
    AS 'MODULE_PATHNAME', 'snowflake_short_code_drop_key'
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION short_code_drop_key(text)
    IS 'deletes a key, so that its codes no longer decode';

CREATE FUNCTION short_code_list_keys()
    RETURNS TABLE (name text, length integer, used_by regrole, fingerprint text)
    AS 'MODULE_PATHNAME', 'snowflake_short_code_list_keys'
    LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION short_code_list_keys() IS 'the keys that the caller may use, without secrets';
