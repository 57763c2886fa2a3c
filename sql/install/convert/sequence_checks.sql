-- Conversion: whether sequences can give Snowflake ids

-- Checks that the caller can change some sequences and their defaults.
CREATE FUNCTION @internal@.check_sequence_owners(sequences regclass[]) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    other text;
BEGIN
    SELECT seq INTO other FROM unnest(sequences) AS seq WHERE @internal@.is_converted(seq) IS NULL;
    IF FOUND THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a sequence', other),
            HINT = 'pg_get_serial_sequence(table, column) gives a column''s sequence.';
    END IF;
    SELECT min(pg_describe_object(class, object, 0)) INTO other FROM (
        SELECT tableoid, oid, relowner FROM pg_class WHERE oid IN (
            SELECT unnest(sequences) UNION SELECT rel FROM @internal@.fed_columns(sequences))
    UNION ALL
        SELECT t.tableoid, t.oid, typowner
        FROM @internal@.fed_domains(sequences) JOIN pg_type t ON t.oid = domain
    ) AS changed (class, object, owner)
    WHERE NOT pg_has_role(owner, 'USAGE');
    IF other IS NOT NULL THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of %s', other);
    END IF;
END
$$;

-- An identity takes its sequence with it, which nothing else may then use. If that is to be made
-- again, columns that simply draw from it can follow.
CREATE FUNCTION @internal@.check_identities(sequences regclass[], is_made_again boolean)
    RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    users text;
BEGIN
    SELECT string_agg(DISTINCT format('%s uses sequence %s of an identity', coalesce(
        pg_describe_object('pg_class'::regclass, ev_class, 0),
        pg_describe_object(use.classid, use.objid, 0)), tie.objid::regclass), '; ')
    INTO users FROM pg_depend tie
    JOIN pg_depend use ON (use.refclassid, use.refobjid) = (tie.classid, tie.objid)
    LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, rulename) = (use.classid, use.objid, '_RETURN')
    WHERE (tie.classid, tie.deptype) = ('pg_class'::regclass, 'i') AND tie.objid = ANY (sequences)
        AND use.deptype = 'n' AND NOT EXISTS (
            SELECT FROM pg_attrdef d, @internal@.sequence_calls(adbin, adrelid::regclass)
            WHERE (d.tableoid, d.oid) = (use.classid, use.objid)
                AND is_made_again AND is_whole AND function = 'nextval');
    IF users IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING MESSAGE = 'cannot convert: ' || users,
            HINT = CASE WHEN is_made_again
                THEN 'In one transaction, drop these, convert, and put them back.'
                ELSE 'With uses_returning that sequence goes, so drop these first.' END;
    END IF;
END
$$;

-- Raises an error unless all that these sequences feed can hold an id, once some columns are wide.
CREATE FUNCTION @internal@.check_fed(
    sequences regclass[], wanted snowflake_layout, tables regclass[], cols name[]
) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    problems text;
BEGIN
    -- An expression such as lpad() could cut ids short, and so repeat its values.
    SELECT string_agg(DISTINCT format('the default of %s makes something else of sequence %s',
        holder, seq), '; ')
    INTO problems FROM @internal@.drawing_defaults(sequences) JOIN pg_type t ON t.oid = typ
    WHERE layout::text IS DISTINCT FROM wanted::text AND NOT (is_whole
        AND typoutput = ANY ('{int2out, int4out, int8out}'::regproc[]));
    IF problems IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING MESSAGE = 'cannot convert: ' || problems,
            HINT = 'Give that default a sequence of its own. Or, if it can take 19 digits, drop '
                'it, convert, and write it again with snowflake_nextval().';
    END IF;

    SELECT string_agg(format('column %I of table %s is %s', attname, l.rel, l.typ), '; ')
    INTO problems FROM (
        SELECT array_agg(rel), array_agg(col) FROM @internal@.fed_columns(sequences)
        WHERE is_table AND is_whole
    ) AS fed (fed_tables, fed_cols), @internal@.linked_columns(fed_tables, fed_cols) AS l
    JOIN pg_type t ON t.oid = l.typ
    WHERE NOT inherited AND typlen < 8
        AND (l.rel, attnum)
            NOT IN (SELECT rel, attnum FROM @internal@.linked_columns(tables, cols));
    IF problems IS NOT NULL THEN
        RAISE datatype_mismatch USING MESSAGE = 'cannot convert a sequence: ' || problems,
            HINT = 'Make them bigint first, with snowflake_widen() and its argument also.';
    END IF;
END
$$;

-- Raises an error unless the sequence's next values can be ids of this layout.
CREATE FUNCTION @internal@.check_sequence(seq regclass, wanted snowflake_layout) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    form pg_sequence := (SELECT s FROM pg_sequence s WHERE seqrelid = seq);
    is_converted boolean := @internal@.is_converted(seq);
    preset text := @internal@.preset_of(seq);
    last bigint := @internal@.sequence_value(seq);
BEGIN
    IF form.seqcycle OR form.seqincrement <> 1 AND NOT is_converted THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('sequence %s %s', seq, CASE WHEN form.seqcycle THEN 'cycles'
                ELSE 'has an increment of ' || form.seqincrement END),
            DETAIL = 'A client that counts on from a value would repeat Snowflake ids.',
            HINT = 'Once no client does, run ALTER SEQUENCE with INCREMENT 1 NO CYCLE. If the '
                'application reads ids only by RETURNING, convert with uses_returning => true.';
    END IF;

    IF is_converted AND form.seqcache <> @internal@.preset_number(wanted) THEN
        IF wanted::text = 'default' AND (form.seqcache = 1000 OR preset IS NOT NULL) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('sequence %s has %s, not "default"', seq,
                    coalesce('the layout "' || preset || '"', 'a custom layout')),
                HINT = 'Pass that layout. To change it, first call snowflake_revert_sequence().';
        END IF;
        RAISE WARNING 'sequence % was converted with another layout, and changes to "%"',
            seq, wanted USING HINT = 'To keep the old one, convert it with that before any insert.';
    END IF;

    PERFORM @extschema@.snowflake_compose(
        clock_timestamp(), @extschema@.snowflake_machine_id(), 0, wanted);
    IF last >= @extschema@.snowflake_floor(clock_timestamp(), wanted) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new ids could reach the last value %s of sequence %s', last, seq),
            HINT = 'Use the layout that made it, or one with an earlier epoch.';
    END IF;
END
$$;

-- Warns of what converting some sequences loses, or needs.
CREATE FUNCTION @internal@.warn_of_sequences(sequences regclass[]) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    holder text;
BEGIN
    FOR holder IN
        SELECT pg_describe_object('pg_class'::regclass, rel, attnum)
        FROM @internal@.fed_columns(sequences)
        JOIN pg_attribute ON (attrelid, attname) = (rel, col)
        WHERE source = 'identity' AND attidentity = 'a' ORDER BY 1
    LOOP
        RAISE WARNING '% is no longer GENERATED ALWAYS', holder
            USING DETAIL = 'Clients can now supply its values.';
    END LOOP;
    FOR holder IN
        SELECT p.oid::regprocedure
        FROM @internal@.mention_pattern(sequences) AS mention, pg_proc p,
            concat(prosrc, pg_get_function_sqlbody(p.oid)) AS body
        WHERE p.oid >= 16384 AND body ~* E'\\mnextval\\M' AND body ~* mention
            AND (p.tableoid, p.oid) NOT IN (SELECT * FROM @internal@.members())
        ORDER BY 1
    LOOP
        RAISE WARNING 'function % seems to call nextval() on a sequence that is converted', holder
            USING HINT = 'Preload the library, or call snowflake_nextval() there.';
    END LOOP;
END
$$;
