\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where others may have put
-- look-alikes. Hence PL/pgSQL functions pin their search_path, and every call of a member gives
-- the schema and all arguments in their exact types. No function is SECURITY DEFINER: the schema's
-- owner could rename it, and have such a function find a table with their own trigger.
--
-- Names with a leading underscore are internal.

-- Layouts

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'I/O';

CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'I/O';

CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'I/O';

CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'I/O';

CREATE TYPE snowflake_layout (
    INPUT = snowflake_layout_in,
    OUTPUT = snowflake_layout_out,
    RECEIVE = snowflake_layout_recv,
    SEND = snowflake_layout_send,
    INTERNALLENGTH = 16,
    ALIGNMENT = double
);
COMMENT ON TYPE snowflake_layout IS 'the epoch, tick and bit fields of a Snowflake id';

CREATE FUNCTION snowflake_layout_from_text(text) RETURNS snowflake_layout
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_from_text(text) IS 'implementation of the cast from text';

CREATE CAST (text AS snowflake_layout) WITH FUNCTION snowflake_layout_from_text(text) AS IMPLICIT;
COMMENT ON CAST (text AS snowflake_layout) IS 'lets a text column or parameter serve as a layout';

CREATE FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) IS
    'implementation of the = operator';

CREATE FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) IS
    'implementation of the <> operator';

CREATE FUNCTION snowflake_layout_hash(snowflake_layout) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_hash(snowflake_layout) IS 'hash';

CREATE OPERATOR = (
    LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
COMMENT ON OPERATOR = (snowflake_layout, snowflake_layout) IS 'equal';

CREATE OPERATOR <> (
    LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout, FUNCTION = snowflake_layout_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (snowflake_layout, snowflake_layout) IS 'not equal';

CREATE OPERATOR CLASS snowflake_layout_ops DEFAULT FOR TYPE snowflake_layout USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 snowflake_layout_hash(snowflake_layout);
COMMENT ON OPERATOR CLASS snowflake_layout_ops USING hash IS 'for DISTINCT, GROUP BY and joins';
COMMENT ON OPERATOR FAMILY snowflake_layout_ops USING hash IS 'for DISTINCT, GROUP BY and joins';

CREATE FUNCTION snowflake_describe(
    layout snowflake_layout DEFAULT 'default',
    OUT epoch timestamptz, OUT tick interval,
    OUT time_bits integer, OUT machine_bits integer, OUT counter_bits integer,
    OUT machines bigint, OUT ids_per_second bigint, OUT runs_out timestamptz, OUT description text
) AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_describe(snowflake_layout) IS
    'a layout''s fields, its capacity and the time at which it runs out';

CREATE VIEW snowflake_layouts AS
SELECT name, facts.*
FROM pg_catalog.unnest(
        '{default, js, twitter, discord, instagram, sonyflake, mastodon, redis}'::pg_catalog.text[]
    ) AS name,
    @extschema@.snowflake_describe(name::@extschema@.snowflake_layout) AS facts;
COMMENT ON VIEW snowflake_layouts IS 'the preset layouts';

-- Snowflake ids

CREATE SEQUENCE snowflake_mark MINVALUE 0;
COMMENT ON SEQUENCE snowflake_mark IS
    'a time that no Snowflake id of this database exceeds; never set it by hand';
SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');

CREATE FUNCTION snowflake_id(
    layout snowflake_layout DEFAULT 'default', machine integer DEFAULT NULL
) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_id(snowflake_layout, integer) IS 'a new Snowflake id';

CREATE FUNCTION snowflake_code(layout snowflake_layout DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_code(snowflake_layout) IS 'a new Snowflake id in Base62';

CREATE FUNCTION snowflake_last_id() RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_last_id() IS 'this backend''s latest Snowflake id';

CREATE FUNCTION snowflake_machine_id() RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_machine_id() IS 'snowflake.machine_id; an error while it is unset';

CREATE FUNCTION snowflake_decode(
    id bigint, layout snowflake_layout DEFAULT 'default',
    OUT created_at timestamptz, OUT machine_id integer, OUT counter integer
) AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(bigint, snowflake_layout) IS 'the fields of a Snowflake id';

CREATE FUNCTION snowflake_time(id bigint, layout snowflake_layout DEFAULT 'default')
    RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_time(bigint, snowflake_layout) IS 'the time of a Snowflake id';

CREATE FUNCTION snowflake_machine(id bigint, layout snowflake_layout DEFAULT 'default')
    RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_machine(bigint, snowflake_layout) IS
    'the machine id of a Snowflake id';

CREATE FUNCTION snowflake_compose(
    created_at timestamptz, machine_id integer, counter integer,
    layout snowflake_layout DEFAULT 'default'
) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_compose(timestamptz, integer, integer, snowflake_layout) IS
    'the Snowflake id with these fields';

CREATE FUNCTION snowflake_floor(at timestamptz, layout snowflake_layout DEFAULT 'default')
    RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_floor(timestamptz, snowflake_layout) IS
    'the lowest Snowflake id of the tick that holds a time';

-- STRICT or a SET clause would keep the planner from inlining this. The body is bound here and now,
-- so the caller's search_path plays no part.
CREATE FUNCTION snowflake_between(
    id bigint, since timestamptz, until timestamptz, layout snowflake_layout DEFAULT 'default'
) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN id >= @extschema@.snowflake_floor(since, layout)
        AND id < @extschema@.snowflake_floor(until, layout);
COMMENT ON FUNCTION snowflake_between(bigint, timestamptz, timestamptz, snowflake_layout) IS
    'whether a Snowflake id is from since to before until; uses indexes and prunes partitions';

-- Watching the generator, and resetting it

CREATE FUNCTION _snowflake_status(
    OUT machine_id integer, OUT clock_lead interval, OUT reserved_until timestamptz,
    OUT ids_issued bigint, OUT waits bigint, OUT clock_regressions bigint, OUT refusals bigint
) AS 'MODULE_PATHNAME', 'snowflake_get_status' LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION _snowflake_status() IS 'internal: the row of snowflake_status';

CREATE VIEW snowflake_status AS SELECT * FROM @extschema@._snowflake_status();
COMMENT ON VIEW snowflake_status IS 'the state of the Snowflake id generator';

CREATE FUNCTION _snowflake_activity()
    RETURNS TABLE (pid integer, last_id bigint, ids_issued bigint, waits bigint)
    AS 'MODULE_PATHNAME', 'snowflake_get_activity'
    LANGUAGE c VOLATILE STRICT PARALLEL RESTRICTED ROWS 100;
COMMENT ON FUNCTION _snowflake_activity() IS 'internal: the rows of snowflake_activity';

CREATE VIEW snowflake_activity AS SELECT * FROM @extschema@._snowflake_activity();
COMMENT ON VIEW snowflake_activity IS 'a row for each backend that has made Snowflake ids';

CREATE FUNCTION snowflake_reset() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset() IS
    'forgets time that a wrong clock put in the future; its ids can be issued again';

-- UUIDs

CREATE FUNCTION uuid7() RETURNS uuid
    AS 'MODULE_PATHNAME', 'snowflake_uuid7' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid7() IS 'a version 7 UUID, greater than the server''s last';

CREATE FUNCTION uuid4() RETURNS uuid
    AS 'MODULE_PATHNAME', 'snowflake_uuid4' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid4() IS 'a version 4 (random) UUID';

CREATE FUNCTION uuid7_at(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'snowflake_uuid7_at' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid7_at(timestamptz) IS 'a version 7 UUID for a given time';

CREATE FUNCTION uuid7_time(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'snowflake_uuid7_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid7_time(uuid) IS 'the time of a version 7 UUID; NULL for any other';

CREATE FUNCTION uuid7_floor(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'snowflake_uuid7_floor' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION uuid7_floor(timestamptz) IS 'the lowest version 7 UUID of a millisecond';

-- Written to be inlined, like snowflake_between().
CREATE FUNCTION uuid7_between(id uuid, since timestamptz, until timestamptz) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN id >= @extschema@.uuid7_floor(since) AND id < @extschema@.uuid7_floor(until);
COMMENT ON FUNCTION uuid7_between(uuid, timestamptz, timestamptz) IS
    'whether a version 7 UUID is from since to before until; uses indexes and prunes partitions';

-- Base62

CREATE FUNCTION base62_encode(n bigint, width integer DEFAULT 0, alphabet text DEFAULT 'default')
    RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_base62_encode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION base62_encode(bigint, integer, text) IS 'a number in Base62';

CREATE FUNCTION base62_decode(code text, alphabet text DEFAULT 'default') RETURNS bigint
    AS 'MODULE_PATHNAME', 'snowflake_base62_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION base62_decode(text, text) IS 'the number of a Base62 code';

CREATE FUNCTION base62_try_decode(code text, alphabet text DEFAULT 'default') RETURNS bigint
    AS 'MODULE_PATHNAME', 'snowflake_base62_try_decode' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION base62_try_decode(text, text) IS
    'the number of a Base62 code; NULL for a bad code';

CREATE FUNCTION base62_encode_uuid(id uuid, alphabet text DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_base62_encode_uuid' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION base62_encode_uuid(uuid, text) IS 'a UUID as 22 Base62 characters';

CREATE FUNCTION base62_decode_uuid(code text, alphabet text DEFAULT 'default') RETURNS uuid
    AS 'MODULE_PATHNAME', 'snowflake_base62_decode_uuid' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION base62_decode_uuid(text, text) IS 'the UUID of a Base62 code';

-- References to roles that survive a rename, a drop and any restore

CREATE TYPE snowflake_role;

CREATE FUNCTION snowflake_role_in(cstring) RETURNS snowflake_role
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_role_in(cstring) IS 'I/O';

CREATE FUNCTION snowflake_role_out(snowflake_role) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_role_out(snowflake_role) IS 'I/O';

CREATE FUNCTION snowflake_role_recv(internal) RETURNS snowflake_role
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_role_recv(internal) IS 'I/O';

CREATE FUNCTION snowflake_role_send(snowflake_role) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_role_send(snowflake_role) IS 'I/O';

CREATE TYPE snowflake_role (
    INPUT = snowflake_role_in,
    OUTPUT = snowflake_role_out,
    RECEIVE = snowflake_role_recv,
    SEND = snowflake_role_send,
    LIKE = oid
);
COMMENT ON TYPE snowflake_role IS 'a role in the extension''s tables; empty if it does not exist';

CREATE CAST (snowflake_role AS oid) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON CAST (snowflake_role AS oid) IS 'lets roles compare as their OIDs';

CREATE CAST (regrole AS snowflake_role) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (regrole AS snowflake_role) IS 'lets a regrole be stored';

-- Short codes

CREATE TABLE short_code_keys (
    name text COLLATE pg_catalog."C" CONSTRAINT short_code_keys_pkey PRIMARY KEY,
    length integer NOT NULL,
    secret bytea NOT NULL,
    used_by snowflake_role NOT NULL
);
COMMENT ON TABLE short_code_keys IS 'the secrets of keyed short codes';
SELECT pg_catalog.pg_extension_config_dump('short_code_keys', '');

-- The checks are here and not on the table, because a failed constraint prints the row.
CREATE FUNCTION short_code_create_key(
    name text, length integer DEFAULT 7, secret bytea DEFAULT NULL, used_by regrole DEFAULT NULL
) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT pg_has_role('pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'must be the database''s owner to create a short code key';
    ELSIF name IS NULL OR octet_length(name) NOT BETWEEN 1 AND 255 THEN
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

    INSERT INTO @extschema@.short_code_keys (name, length, secret, used_by)
    VALUES (
        name,
        length,
        -- One random UUID has only 122 random bits.
        coalesce(secret, substr(
            sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 1, 16)),
        coalesce(used_by, quote_ident(current_user)::regrole))
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE duplicate_object USING
            MESSAGE = format('short code key "%s" already exists', name),
            HINT = 'A key never changes, because its codes depend on it. Use another name.';
    END IF;
END
$$;
COMMENT ON FUNCTION short_code_create_key(text, integer, bytea, regrole) IS
    'stores a secret for keyed short codes';

CREATE FUNCTION short_code_grant_key(name text, used_by regrole) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE @extschema@.short_code_keys AS stored SET used_by = short_code_grant_key.used_by
    WHERE stored.name = short_code_grant_key.name COLLATE "C";
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('short code key "%s" does not exist', left(name, 120));
    END IF;
END
$$;
COMMENT ON FUNCTION short_code_grant_key(text, regrole) IS
    'replaces the role whose members may use a key';

CREATE FUNCTION short_code_encode(n bigint, key text) RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_short_code_encode' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION short_code_encode(bigint, text) IS 'a number''s code under a secret key';

CREATE FUNCTION short_code_decode(code text, key text) RETURNS bigint
    AS 'MODULE_PATHNAME', 'snowflake_short_code_decode' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION short_code_decode(text, text) IS
    'the number of a keyed code; NULL for any other text';

CREATE FUNCTION short_code_random(length integer DEFAULT 7) RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_short_code_random' LANGUAGE c VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION short_code_random(integer) IS 'a cryptographically random code';

CREATE FUNCTION short_code_unused(tbl regclass, col name, length integer DEFAULT 7) RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_short_code_unused' LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION short_code_unused(regclass, name, integer) IS
    'a random code that a column''s unique index does not hold';

CREATE FUNCTION short_code_hash(value text, length integer DEFAULT 7) RETURNS text
    AS 'MODULE_PATHNAME', 'snowflake_short_code_hash' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION short_code_hash(text, integer) IS 'a code from the SHA-256 of a text';

CREATE FUNCTION short_code_odds(
    taken bigint, length integer DEFAULT 7,
    OUT any_collision float8, OUT next_collision float8, OUT expected_tries float8
) AS 'MODULE_PATHNAME', 'snowflake_short_code_odds' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION short_code_odds(bigint, integer) IS
    'how likely random or hashed codes are to collide';

-- Conversion: what the catalogs say about a key column

-- The column in a table and in all its partitions or children.
CREATE FUNCTION _snowflake_column_tree(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attnum smallint)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree (rel) AS (
        SELECT tbl::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.rel
    )
    SELECT rel::regclass, attnum FROM tree JOIN pg_attribute ON attrelid = rel AND attname = col
$$;
COMMENT ON FUNCTION _snowflake_column_tree(regclass, name) IS
    'internal: a column throughout a table''s descendants';

-- The column, and all that must hold its values: columns that reference it, however indirectly,
-- and the same columns throughout their inheritance or partition trees.
CREATE FUNCTION _snowflake_linked_columns(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attname name, attnum smallint, typ regtype, inherited boolean)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE linked AS (
        SELECT a.attrelid, a.attname, a.attnum, a.atttypid, a.attinhcount
        FROM pg_attribute a
        WHERE a.attrelid = tbl AND a.attname = col
    UNION
        SELECT a.attrelid, a.attname, a.attnum, a.atttypid, a.attinhcount
        FROM linked l, LATERAL (
            SELECT a.*
            FROM pg_constraint c
            JOIN pg_attribute a ON a.attrelid = c.conrelid
                AND a.attnum = c.conkey[array_position(c.confkey, l.attnum)]
            WHERE c.contype = 'f' AND c.confrelid = l.attrelid
        UNION ALL
            SELECT a.*
            FROM pg_inherits i
            JOIN pg_attribute a ON a.attname = l.attname
                AND a.attrelid IN (i.inhparent, i.inhrelid) AND a.attrelid <> l.attrelid
            WHERE l.attrelid IN (i.inhparent, i.inhrelid)
        ) a
    )
    SELECT attrelid::regclass, attname, attnum, atttypid::regtype, attinhcount > 0 FROM linked
$$;
COMMENT ON FUNCTION _snowflake_linked_columns(regclass, name) IS
    'internal: the columns that must hold a key''s values';

-- What keeps ALTER COLUMN ... TYPE from widening one column.
CREATE FUNCTION _snowflake_widening_blockers(rel regclass, col smallint) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s depends on %s',
        CASE
            WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
            WHEN g.oid IS NOT NULL
                THEN 'generated ' || pg_describe_object('pg_class'::regclass, rel, g.adnum)
            ELSE pg_describe_object(d.classid, d.objid, d.objsubid)
        END,
        pg_describe_object('pg_class'::regclass, rel, col))
    FROM pg_depend d
    LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    LEFT JOIN pg_attrdef g ON d.classid = 'pg_attrdef'::regclass AND g.oid = d.objid
    WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, col)
        AND (g.adnum <> col OR d.classid = ANY (
            '{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[]))
UNION
    SELECT format('%s is part of the partition key', pg_describe_object(classid, objid, objsubid))
    FROM pg_depend
    WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, rel, col, rel, 'i')
UNION
    SELECT format('%s stores rows of %s', pg_describe_object(d.classid, d.objid, d.objsubid), rel)
    FROM pg_type t
    JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
    JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
    WHERE t.oid = (SELECT reltype FROM pg_class WHERE oid = rel)
        AND d.objsubid > 0 AND c.relkind IN ('r', 'p', 'm')
$$;
COMMENT ON FUNCTION _snowflake_widening_blockers(regclass, smallint) IS
    'internal: what keeps a column from being widened';

-- The sequences that a column owns or that its default draws from.
CREATE FUNCTION _snowflake_column_sequences(rel regclass, col smallint)
    RETURNS TABLE (seq regclass, increment bigint, is_identity boolean)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT s.seqrelid::regclass, s.seqincrement, d.deptype = 'i'
    FROM pg_depend d
    JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
    WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, col)
UNION
    SELECT s.seqrelid::regclass, s.seqincrement, false
    FROM pg_attrdef a
    JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = a.oid
    JOIN pg_sequence s ON d.refclassid = 'pg_class'::regclass AND s.seqrelid = d.refobjid
    WHERE a.adrelid = rel AND a.adnum = col
$$;
COMMENT ON FUNCTION _snowflake_column_sequences(regclass, smallint) IS
    'internal: the sequences behind a column';

-- The layout of a default that is just a call of snowflake_id(); NULL for any other default.
CREATE FUNCTION _snowflake_default_layout(rel regclass, col smallint) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(substring(call FROM '''([^'']*)''::'), 'default')
    FROM pg_attrdef, pg_get_expr(adbin, adrelid) AS call
    WHERE adrelid = rel AND adnum = col
        AND (call ^@ '@extschema@.snowflake_id(' OR call ^@ 'snowflake_id(')
$$;
COMMENT ON FUNCTION _snowflake_default_layout(regclass, smallint) IS
    'internal: the layout of a column that is converted already';

-- Conversion: blockers and warnings

-- Raises an error unless the column is a key that the caller can convert. Returns its number.
CREATE FUNCTION _snowflake_check_key(tbl regclass, col name) RETURNS smallint
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key pg_attribute;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    ELSIF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;

    SELECT * INTO key FROM pg_attribute
    WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
    IF NOT FOUND THEN
        RAISE undefined_column USING
            MESSAGE = format('column %I of table %s does not exist', col, tbl),
            HINT = 'Give the column''s name as the second argument, without double quotes.';
    ELSIF key.atttypid <> ALL ('{int2, int4, int8}'::regtype[]) THEN
        RAISE datatype_mismatch USING MESSAGE = format(
            'column %I of table %s is of type %s, not smallint, integer or bigint',
            col, tbl, key.atttypid::regtype);
    ELSIF key.attgenerated <> '' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %I of table %s is a generated column', col, tbl);
    ELSIF key.attinhcount > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %I of table %s is inherited', col, tbl),
            HINT = format('Convert %s instead.',
                (SELECT min(inhparent)::regclass FROM pg_inherits WHERE inhrelid = tbl));
    END IF;
    RETURN key.attnum;
END
$$;
COMMENT ON FUNCTION _snowflake_check_key(regclass, name) IS 'internal: checks a key to convert';

-- Raises one error that names all that keeps the key and its references from becoming bigint.
CREATE FUNCTION _snowflake_check_widening(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    blockers text;
BEGIN
    WITH linked AS (SELECT * FROM @extschema@._snowflake_linked_columns(tbl, col)),
    narrow AS (SELECT * FROM linked WHERE typ = ANY ('{int2, int4}'::regtype[]))
    SELECT string_agg(blocker, '; ' ORDER BY blocker COLLATE "C") INTO blockers
    FROM (
        SELECT @extschema@._snowflake_widening_blockers(rel, attnum) FROM narrow
    UNION
        SELECT format('column %I of table %s is of the domain %s', attname, rel, typ)
        FROM linked JOIN pg_type t ON t.oid = typ
        WHERE t.typtype = 'd' AND t.typlen < 8
    UNION
        SELECT format('table %s belongs to %s', rel, c.relowner::regrole)
        FROM narrow JOIN pg_class c ON c.oid = rel
        WHERE NOT pg_has_role(c.relowner, 'USAGE')
    UNION
        SELECT format('the key references %s column %I of table %s',
            a.atttypid::regtype, a.attname, c.confrelid::regclass)
        FROM linked l
        JOIN pg_constraint c ON c.contype = 'f' AND c.conrelid = l.rel
        JOIN pg_attribute a ON a.attrelid = c.confrelid
            AND a.attnum = c.confkey[array_position(c.conkey, l.attnum)]
        WHERE l.rel = tbl AND l.attname = col AND a.atttypid = ANY ('{int2, int4}'::regtype[])
            AND (a.attrelid, a.attnum) NOT IN (SELECT rel::oid, attnum FROM linked)
    ) AS found (blocker);

    IF blockers IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen column %I of table %s to bigint: %s',
                col, tbl, blockers),
            HINT = 'In one transaction, drop or change these, convert, and put them back.';
    END IF;
END
$$;
COMMENT ON FUNCTION _snowflake_check_widening(regclass, name) IS
    'internal: checks that a key and its references can be widened';

-- Raises an error if new ids could reach the column's, and warns of what would surprise later.
-- Without row security a hidden row is an error, not an id that goes unseen.
CREATE FUNCTION _snowflake_check_ids(tbl regclass, col name, num smallint, layout snowflake_layout)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    lowest_new bigint := @extschema@.snowflake_floor(clock_timestamp(), layout);
    highest bigint;
    source record;
    narrow text;
BEGIN
    EXECUTE format('SELECT max(%I) FROM %s', col, tbl) INTO highest;
    IF highest >= lowest_new THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new ids could reach the existing id %s in column %I of table %s',
                highest, col, tbl),
            DETAIL = format('New ids of layout "%s" start at %s.', layout, lowest_new),
            HINT = 'Use the layout that made the existing ids, or one with an earlier epoch.';
    END IF;

    FOR source IN
        SELECT * FROM @extschema@._snowflake_column_sequences(tbl, num) WHERE increment > 1
    LOOP
        RAISE WARNING 'sequence % has an increment of %, so a client may allocate ids from it',
            source.seq, source.increment USING
            DETAIL = 'That is unsafe after conversion: such a client bypasses the default, or '
                'counts up from an id that it was given and so repeats Snowflake ids.',
            HINT = 'Have the client leave the id to the database and read it with RETURNING.';
    END LOOP;

    WITH linked AS (SELECT * FROM @extschema@._snowflake_linked_columns(tbl, col))
    SELECT string_agg(DISTINCT what, '; ') INTO narrow FROM (
        SELECT pg_describe_object(c.tableoid, c.oid, 0)
        FROM linked l
        JOIN pg_constraint c ON c.conrelid = l.rel AND l.attnum = ANY (c.conkey)
        WHERE c.contype = 'c' AND c.conislocal
    UNION ALL
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, a.attrelid, a.attnum)
        FROM linked l
        JOIN pg_depend d
            ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, l.rel, l.attnum)
        JOIN pg_attrdef g ON d.classid = g.tableoid AND d.objid = g.oid
        JOIN pg_attribute a ON a.attrelid = g.adrelid AND a.attnum = g.adnum
        WHERE a.attnum <> l.attnum AND a.atttypid = ANY ('{int2, int4}'::regtype[])
    ) AS found (what);
    IF narrow IS NOT NULL THEN
        RAISE WARNING 'new ids may be too large for %', narrow
            USING HINT = format('Make sure that these take the ids from %s up.', lowest_new);
    END IF;

    IF EXISTS (
        SELECT FROM pg_partitioned_table
        WHERE partrelid = tbl AND partstrat <> 'h' AND partdefid = 0 AND num = ANY (partattrs)
    ) THEN
        RAISE WARNING 'table % is partitioned by % and has no default partition',
            tbl, quote_ident(col)
            USING HINT = format('Make sure that partitions take the ids from %s up.', lowest_new);
    END IF;
END
$$;
COMMENT ON FUNCTION _snowflake_check_ids(regclass, name, smallint, snowflake_layout) IS
    'internal: checks that new ids can follow a column''s existing ones';

-- Conversion: the plan, and running it

CREATE FUNCTION snowflake_convert_plan(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS TABLE (step integer, statement text, rewrites_table boolean)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    num smallint := @extschema@._snowflake_check_key(tbl, col);
    needs_default boolean := EXISTS (
        SELECT FROM @extschema@._snowflake_column_tree(tbl, col) t
        WHERE @extschema@._snowflake_default_layout(t.rel, t.attnum) IS DISTINCT FROM layout::text);
BEGIN
    PERFORM @extschema@._snowflake_check_widening(tbl, col);
    IF needs_default THEN
        -- This fails wherever snowflake_id() would: no machine id, or it or the time doesn't fit.
        PERFORM @extschema@.snowflake_compose(
            clock_timestamp(), @extschema@.snowflake_machine_id(), 0, layout);
        PERFORM @extschema@._snowflake_check_ids(tbl, col, num, layout);
    END IF;

    RETURN QUERY
    -- One ALTER TABLE for all of a table's columns rewrites it only once.
    WITH widened AS (
        SELECT l.rel,
            string_agg(format('ALTER COLUMN %I TYPE bigint', l.attname), ', ' ORDER BY l.attnum)
                AS actions,
            string_agg(quote_ident(l.attname), ', ' ORDER BY l.attnum) AS columns
        FROM @extschema@._snowflake_linked_columns(tbl, col) l
        WHERE l.typ = ANY ('{int2, int4}'::regtype[]) AND NOT l.inherited
        GROUP BY l.rel
    ),
    steps (phase, rel, command) AS (
        SELECT 1, t.rel, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', t.rel, col)
        FROM @extschema@._snowflake_column_tree(tbl, col) t,
            @extschema@._snowflake_column_sequences(t.rel, t.attnum) s
        WHERE s.is_identity
    UNION ALL
        SELECT 2, rel, format('ALTER TABLE %s %s', rel, actions) FROM widened
    UNION ALL
        SELECT 3, tbl, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s(%s)',
            tbl, col, '@extschema@.snowflake_id',
            nullif(quote_literal(layout::text), '''default'''))
        WHERE needs_default
    UNION ALL
        -- A change of type discards the column's statistics.
        SELECT 4, rel, format('ANALYZE %s (%s)', rel, columns) FROM widened
    )
    SELECT (row_number() OVER (ORDER BY phase, rel <> tbl, command COLLATE "C"))::integer,
        command COLLATE "default", phase = 2
    FROM steps
    ORDER BY 1;
END
$$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name, snowflake_layout) IS
    'the statements that would give a key column Snowflake ids';

-- No higher id and no new reference may arrive between the checks and the change.
CREATE FUNCTION _snowflake_lock_key(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE invalid_transaction_state USING
            MESSAGE = 'snowflake_convert() needs the isolation level READ COMMITTED',
            DETAIL = 'An older snapshot could hide ids and foreign keys from its checks.',
            HINT = 'Run it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM @extschema@._snowflake_check_key(tbl, col);
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tbl);
END
$$;
COMMENT ON FUNCTION _snowflake_lock_key(regclass, name) IS 'internal: locks a key to convert';

-- The caller's search_path stays, since their event triggers and index expressions may need it.
-- So this body uses no operator and no unqualified name.
CREATE FUNCTION snowflake_convert(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
DECLARE
    command pg_catalog.text;
BEGIN
    PERFORM @extschema@._snowflake_lock_key(tbl, col);
    FOREACH command IN ARRAY ARRAY(
        SELECT statement FROM @extschema@.snowflake_convert_plan(tbl, col, layout) ORDER BY step
    ) LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout) IS
    'gives a key column Snowflake ids, widening it and its references';

-- The machine registry

CREATE TABLE snowflake_machine_registry (
    machine_id integer PRIMARY KEY,
    name text COLLATE pg_catalog."C" NOT NULL UNIQUE,
    registered_at timestamptz NOT NULL,
    retired_at timestamptz
);
COMMENT ON TABLE snowflake_machine_registry IS 'the rows of snowflake_machines';
SELECT pg_catalog.pg_extension_config_dump('snowflake_machine_registry', '');

CREATE VIEW snowflake_machines AS
SELECT name, machine_id, registered_at, retired_at FROM @extschema@.snowflake_machine_registry;
COMMENT ON VIEW snowflake_machines IS 'the machine ids that this database has handed out';

CREATE FUNCTION snowflake_register_machine(name text, layout snowflake_layout DEFAULT 'default')
    RETURNS integer
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    wanted text COLLATE "C" := name;
    capacity bigint := (@extschema@.snowflake_describe(layout)).machines;
    chosen bigint;
BEGIN
    IF octet_length(wanted) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING MESSAGE =
            format('a machine''s name must have 1 to 255 bytes, not %L', left(wanted, 120));
    END IF;
    LOCK TABLE @extschema@.snowflake_machine_registry IN SHARE ROW EXCLUSIVE MODE;

    UPDATE @extschema@.snowflake_machine_registry AS r SET retired_at = NULL WHERE r.name = wanted
    RETURNING r.machine_id INTO chosen;
    IF chosen >= capacity THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('machine "%s" has the id %s, which does not fit layout "%s"',
                wanted, chosen, layout),
            HINT = 'Register it under a new name, with the narrowest layout that it will use.';
    ELSIF FOUND THEN
        RETURN chosen;
    END IF;

    SELECT min(unused) INTO chosen FROM (
        SELECT 0 UNION SELECT machine_id::bigint + 1 FROM @extschema@.snowflake_machine_registry
        EXCEPT SELECT machine_id FROM @extschema@.snowflake_machine_registry
    ) AS gaps (unused)
    WHERE unused BETWEEN 0 AND capacity - 1;

    -- The day's rest keeps a new holder whose clock is behind clear of the old holder's ids.
    IF chosen IS NULL THEN
        DELETE FROM @extschema@.snowflake_machine_registry WHERE machine_id = (
            SELECT machine_id FROM @extschema@.snowflake_machine_registry
            WHERE machine_id < capacity AND retired_at <= clock_timestamp() - interval '24 hours'
            ORDER BY retired_at, machine_id LIMIT 1)
        RETURNING machine_id INTO chosen;
    END IF;
    IF chosen IS NULL THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('the machine registry is full: all %s ids of layout "%s" are taken',
                capacity, layout),
            HINT = 'Retire a machine with snowflake_retire_machine(); its id is free a day later.';
    END IF;

    -- Under the lock, only a row that an older snapshot hides can conflict. ON CONFLICT then raises
    -- a serialization failure, which callers know to retry.
    INSERT INTO @extschema@.snowflake_machine_registry VALUES (chosen, wanted, clock_timestamp())
    ON CONFLICT DO NOTHING
    RETURNING machine_id INTO STRICT chosen;
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION snowflake_register_machine(text, snowflake_layout) IS
    'a machine id that no other name holds in this database';

CREATE FUNCTION snowflake_retire_machine(name text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE @extschema@.snowflake_machine_registry AS r
    SET retired_at = coalesce(r.retired_at, clock_timestamp())
    WHERE r.name = snowflake_retire_machine.name COLLATE "C";
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('machine "%s" is not registered', left(name, 120)),
            HINT = 'The view snowflake_machines lists the names.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_retire_machine(text) IS
    'frees a machine id, to be reused last and not within a day';

-- Counters

CREATE FUNCTION _snowflake_rising_sequence(seq regclass, OUT increment bigint, OUT highest bigint)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    cycles boolean;
BEGIN
    SELECT seqincrement, seqmax, seqcycle INTO increment, highest, cycles
    FROM pg_sequence WHERE seqrelid = seq;
    IF NOT FOUND THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a sequence', seq);
    ELSIF increment < 0 OR cycles THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('sequence %s counts down or cycles', seq),
            HINT = 'A counter needs a positive increment and NO CYCLE.';
    END IF;
END
$$;
COMMENT ON FUNCTION _snowflake_rising_sequence(regclass) IS
    'internal: checks that a sequence only rises';

CREATE FUNCTION counter_block(seq regclass) RETURNS int8range
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    limits record := @extschema@._snowflake_rising_sequence(seq);
    first bigint := nextval(seq);
    past numeric := least(first::numeric + limits.increment, limits.highest::numeric + 1);
BEGIN
    -- A range's upper bound is exclusive, so no block can hold the largest bigint.
    RETURN int8range(first, least(past, 9223372036854775807)::bigint);
END
$$;
COMMENT ON FUNCTION counter_block(regclass) IS
    'the next block of a sequence whose increment is the block size';

CREATE FUNCTION counter_stripe(seq regclass, stride integer DEFAULT 1024) RETURNS bigint
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    limits record := @extschema@._snowflake_rising_sequence(seq);
    machine integer := @extschema@.snowflake_machine_id();
    first numeric;
BEGIN
    IF stride <= machine THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('stride %s is not greater than machine id %s', stride, machine),
            HINT = 'Use the same stride on every server, above the highest machine id.';
    END IF;

    -- This comes first because it also locks nextval() out until the transaction ends.
    EXECUTE format('ALTER SEQUENCE %s INCREMENT BY %s', seq, stride);
    -- A value that was given may stand for a block as long as the old increment.
    EXECUTE format('SELECT greatest(last_value::numeric + is_called::integer * $1, 0) FROM %s', seq)
        INTO first USING limits.increment;
    first := first + (machine - first % stride + stride) % stride;
    IF first > limits.highest THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('sequence %s has no value left for machine id %s', seq, machine),
            HINT = 'Raise its MAXVALUE.';
    END IF;
    -- START keeps TRUNCATE ... RESTART IDENTITY on the stripe.
    EXECUTE format('ALTER SEQUENCE %s START WITH %2$s RESTART WITH %2$s', seq, first);
    RETURN first;
END
$$;
COMMENT ON FUNCTION counter_stripe(regclass, integer) IS
    'makes a sequence give only values with value % stride = machine id; returns the first';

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

-- Privileges

-- ALTER DEFAULT PRIVILEGES applies to an extension's members too, and would hand out the secrets
-- and the mark. Start from nothing.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT pg_catalog.format('REVOKE ALL ON %s FROM %s'::text, c.oid::regclass,
            CASE acl.grantee WHEN 0::oid THEN 'PUBLIC' ELSE acl.grantee::regrole::text END)
        FROM pg_extension e
        JOIN pg_depend d ON d.refclassid = e.tableoid AND d.refobjid = e.oid
        JOIN pg_class c ON d.classid = c.tableoid AND d.objid = c.oid
        CROSS JOIN pg_catalog.aclexplode(c.relacl) AS acl
        WHERE e.extname = 'snowflake'::name AND acl.grantee <> c.relowner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON snowflake_layouts, snowflake_status, snowflake_activity, snowflake_machines
    TO PUBLIC;

-- For dump and restore. Ownership or TRIGGER would let the database's owner run code as others,
-- and a grant to the extension's owner would not follow a superuser's restore.
GRANT SELECT, UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;
GRANT SELECT, INSERT
    ON short_code_keys, snowflake_machine_registry, idempotency_keys, idempotency_roles
    TO pg_database_owner;

-- For the functions that change grants and the registry, which run with the caller's rights.
GRANT UPDATE (used_by) ON short_code_keys TO pg_database_owner;
GRANT UPDATE (retired_at), DELETE ON snowflake_machine_registry TO pg_database_owner;
GRANT DELETE ON idempotency_roles TO pg_database_owner;
