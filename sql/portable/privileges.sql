-- Privileges

-- ALTER DEFAULT PRIVILEGES may have let others move a position, or put functions beside ours.
DO $$
DECLARE
    role text;
BEGIN
    FOR role IN
        SELECT DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
        FROM pg_namespace n JOIN pg_class ON relnamespace = n.oid, aclexplode(nspacl || relacl)
        WHERE nspname = 'snowflake_portable' AND grantee <> nspowner
    LOOP
        EXECUTE format('REVOKE CREATE ON SCHEMA snowflake_portable FROM %s CASCADE', role);
        EXECUTE format(
            'REVOKE USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA snowflake_portable FROM %s CASCADE',
            role);
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA snowflake_portable TO PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA snowflake_portable TO PUBLIC;
GRANT SELECT ON ALL SEQUENCES IN SCHEMA snowflake_portable TO PUBLIC;  -- for pg_dump too
