-- What an update from 0.1.0 changes besides functions and views. It moves no table, so that
-- pg_restore --clean of an older dump still finds them.

DROP FUNCTION _snowflake_linked_columns(regclass, name), _snowflake_check_widening(regclass, name),
    _snowflake_default_layout(regclass, smallint), _snowflake_lock_key(regclass, name);

CREATE SEQUENCE snowflake_origin MINVALUE 0;
COMMENT ON SEQUENCE snowflake_origin IS 'tells which server last used this database''s machine id';
SELECT @extschema@._snowflake_revoke_all('snowflake_origin'::regclass);

ALTER VIEW snowflake_machines SET (security_invoker = true);
GRANT SELECT ON snowflake_mark, snowflake_origin, snowflake_machine_registry TO PUBLIC;

-- A GRANT in this script records all of a relation's privileges as the extension's own, with those
-- that users gave. Dumps would lose these, and fail to restore once such a role is dropped.
UPDATE pg_catalog.pg_init_privs SET initprivs = ARRAY(
    SELECT initprivs[n] FROM pg_catalog.generate_subscripts(initprivs, 1) AS n
    WHERE EXISTS (
        SELECT FROM pg_catalog.aclexplode(initprivs[n:n])
        WHERE grantee IN (0::oid, c.relowner, 'pg_database_owner'::regrole::oid))
    ORDER BY n)
FROM @extschema@._snowflake_relations() AS c
WHERE classoid = 'pg_class'::regclass::oid AND objoid = c.oid AND objsubid = 0;

-- From PostgreSQL 17 on, that record also keeps the role from being dropped.
DELETE FROM pg_catalog.pg_shdepend USING @extschema@._snowflake_relations() AS c, pg_database AS db
WHERE db.datname = pg_catalog.current_database() AND dbid = db.oid AND deptype = 'i'::"char"
    AND classid = 'pg_class'::regclass::oid AND objid = c.oid AND refobjid <> c.relowner;
