-- Privileges in a new installation

-- ALTER DEFAULT PRIVILEGES applies to an extension's members too, and would hand out the secrets
-- and the mark. Start from nothing.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT pg_catalog.format('REVOKE ALL ON %s FROM %s'::text, c.oid::regclass,
            CASE acl.grantee WHEN 0::oid THEN 'PUBLIC' ELSE acl.grantee::regrole::text END)
        FROM @extschema@._snowflake_relations() AS c, pg_catalog.aclexplode(c.relacl) AS acl
        WHERE acl.grantee <> c.relowner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

-- pg_dump reads the mark even with --schema-only, and snowflake_machines reads the registry.
GRANT SELECT ON snowflake_layouts, snowflake_status, snowflake_activity, snowflake_machines,
    snowflake_internal.snowflake_mark, snowflake_internal.snowflake_machine_registry TO PUBLIC;

-- For dump and restore. Ownership or TRIGGER would let the database's owner run code as others,
-- and a grant to the extension's owner would not follow a superuser's restore.
GRANT SELECT, UPDATE ON SEQUENCE snowflake_internal.snowflake_mark TO pg_database_owner;
GRANT SELECT, INSERT
    ON snowflake_internal.short_code_keys, snowflake_internal.snowflake_machine_registry,
        snowflake_internal.idempotency_keys, snowflake_internal.idempotency_roles
    TO pg_database_owner;

-- For the functions that change grants and the registry, which run with the caller's rights.
GRANT UPDATE (used_by) ON snowflake_internal.short_code_keys TO pg_database_owner;
GRANT UPDATE (retired_at), DELETE ON snowflake_internal.snowflake_machine_registry
    TO pg_database_owner;
GRANT DELETE ON snowflake_internal.idempotency_roles TO pg_database_owner;

