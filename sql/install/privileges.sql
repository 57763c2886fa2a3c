-- Privileges

-- ALTER DEFAULT PRIVILEGES applies to an extension's members too, and would hand out the secrets,
-- the mark and the SECURITY DEFINER functions. Start those from nothing.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT pg_catalog.format('REVOKE ALL ON %s %s FROM %s'::text, kind, identity,
            CASE acl.grantee WHEN 0::oid THEN 'PUBLIC' ELSE acl.grantee::regrole::text END)
        FROM pg_extension e
        JOIN pg_depend d ON d.refclassid = 'pg_extension'::regclass::oid AND d.refobjid = e.oid
        CROSS JOIN LATERAL (
            SELECT 'TABLE', relowner, relacl FROM pg_class
            WHERE d.classid = 'pg_class'::regclass::oid AND oid = d.objid
        UNION ALL
            SELECT 'FUNCTION', proowner, coalesce(proacl, pg_catalog.acldefault('f', proowner))
            FROM pg_proc
            WHERE d.classid = 'pg_proc'::regclass::oid AND oid = d.objid AND prosecdef
        ) AS member (kind, owner, privileges)
        CROSS JOIN pg_catalog.aclexplode(member.privileges) AS acl
        CROSS JOIN pg_catalog.pg_identify_object(d.classid, d.objid, 0)
        WHERE e.extname = 'snowflake'::name AND acl.grantee <> member.owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON snowflake_layouts, snowflake_status, snowflake_activity, snowflake_machines
    TO PUBLIC;

-- Just what dump and restore need. Ownership or TRIGGER would let the database's owner run code as
-- a superuser, and a grant to the extension's owner would not follow a superuser's restore.
GRANT SELECT, UPDATE ON SEQUENCE snowflake_mark TO pg_database_owner;
GRANT SELECT, INSERT
    ON short_code_keys, snowflake_machine_registry, idempotency_keys, idempotency_roles
    TO pg_database_owner;

GRANT EXECUTE ON FUNCTION
    short_code_grant_key(text, regrole),
    snowflake_register_machine(text, snowflake_layout),
    snowflake_retire_machine(text),
    idempotency_grant(regrole),
    idempotency_revoke(regrole)
    TO pg_database_owner;
