\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where others may have put
-- look-alikes. Hence PL/pgSQL functions pin their search_path, and every call of a member gives
-- the schema and all arguments in their exact types. No function is SECURITY DEFINER: the schema's
-- owner could rename it, and have such a function find a table with their own trigger.
--
-- Names with a leading underscore are internal.

-- The schema's name is pasted into quoted text below, and servers before 15.4 don't check that it
-- can't end the quote (CVE-2023-39417). This must stay the first statement.
DO $$
BEGIN
    IF pg_catalog.current_schema()::pg_catalog.text OPERATOR(pg_catalog.~) E'["$''\\\\]' THEN
        RAISE invalid_schema_name USING
            MESSAGE = 'the name of the extension''s schema has a quote, backslash or dollar sign',
            DETAIL = pg_catalog.quote_ident(pg_catalog.current_schema()::pg_catalog.text),
            HINT = 'Name another with CREATE EXTENSION snowflake SCHEMA name.';
    END IF;
END
$$;

