\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where others may have put
-- look-alikes. Hence PL/pgSQL functions pin their search_path, and every call of a member gives
-- the schema and all arguments in their exact types. No function is SECURITY DEFINER: the schema's
-- owner could rename it, and have such a function find a table with their own trigger.
--
-- Names with a leading underscore are internal.

