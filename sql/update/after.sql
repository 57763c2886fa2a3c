-- What an update does after the common parts have run again

SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    -- By the rows' own stamps, since an older snapshot could hide that a function is a member. A
    -- GRANT stamps a row too, so none may come before this.
    written oid[] := ARRAY(
        SELECT p.oid FROM pg_proc p, pg_extension e
        WHERE extname = 'snowflake' AND p.xmin = e.xmin
            AND p.cmin::text::bigint > e.cmin::text::bigint);
    functions text;
    carried record;
    statement text;
    users text;
BEGIN
    -- The extension's owner can add a function of their own to it under a name that is new in this
    -- version. CREATE OR REPLACE then leaves it theirs, to change again once a superuser calls it.
    SELECT string_agg(oid::regprocedure::text, ', ') INTO functions FROM pg_proc
    WHERE oid = ANY (written) AND @internal@.may_own_members(proowner) IS NOT TRUE;
    IF functions IS NOT NULL THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('a role that is no superuser owns %s of the extension', functions),
            HINT = 'As a superuser, take it over with ALTER FUNCTION ... OWNER TO CURRENT_USER.';
    END IF;

    FOR carried IN
        SELECT new.oid, coalesce(old.proacl, acldefault('f', new.proowner)) AS acl, new.proacl
        FROM @internal@.members() JOIN pg_proc old ON (old.tableoid, old.oid) = (classid, objid)
        JOIN pg_proc new ON old.proname = new.proname || '_old' AND new.oid = ANY (written)
        WHERE @internal@.may_own_members(old.proowner) AND num_nonnulls(old.proacl, new.proacl) > 0
    LOOP
        -- A script can't act as another grantor, so all become the owner's grants.
        FOR statement IN
            SELECT format('REVOKE ALL ON FUNCTION %s FROM %s',
                carried.oid::regprocedure, @internal@.grantee_name(grantee))
            FROM (SELECT (aclexplode(carried.proacl)).grantee UNION SELECT 0) AS holders
            WHERE grantee <> (SELECT proowner FROM pg_proc WHERE oid = carried.oid)
        UNION ALL
            SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s %s', carried.oid::regprocedure,
                @internal@.grantee_name(grantee),
                CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
            FROM aclexplode(carried.acl)
        LOOP
            EXECUTE statement;
        END LOOP;
        -- The server takes a script's grants for the extension's own, which no dump would repeat.
        DELETE FROM pg_init_privs WHERE (classoid, objoid) = ('pg_proc'::regclass, carried.oid);
        DELETE FROM pg_shdepend
        WHERE (classid, objid, deptype) = ('pg_proc'::regclass, carried.oid, 'i')
            AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database());
    END LOOP;

    -- What this version no longer has.
    SELECT string_agg(p.oid::regprocedure::text, ', ') INTO functions
    FROM @internal@.members() JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
    WHERE @internal@.may_own_members(proowner) AND CASE WHEN p.oid = ANY (written)
        THEN proname ~ '_old$'
        ELSE proname ~ '^_(snowflake|uuid|short_code)|^snowflake_move_tables$' END;
    EXECUTE 'DROP FUNCTION ' || functions;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS users = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING
        MESSAGE = 'the update replaces functions that other objects use',
        DETAIL = replace(users, '_old(', '('),
        HINT = 'Drop those objects, update, and make them again.';
END
$$;

DROP FUNCTION @internal@.may_own_members(oid);
