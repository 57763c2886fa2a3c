\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- The extension is trusted, so this runs as a superuser in a schema where others may have put
-- look-alikes. Hence every PL/pgSQL function pins its search_path, and every call of a member gives
-- the schema and all arguments in their exact types. Names with a leading underscore are internal.

