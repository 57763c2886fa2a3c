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
