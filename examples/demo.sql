-- What scripts/demo runs.
\set ECHO queries
\pset footer off

\echo '\n-- Snowflake ids as a column default\n'
CREATE EXTENSION snowflake;
ALTER SYSTEM SET snowflake.machine_id = 7;
SELECT pg_reload_conf();
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_id(), item text);
INSERT INTO orders (item) VALUES ('tea'), ('scones'), ('jam') RETURNING id;
SELECT item, d.* FROM orders, snowflake_decode(id) d;

\echo '-- Other kinds of id\n'
SELECT uuid7(), snowflake_code(), short_code_random(), short_code_hash('tea');

\echo '-- The URL shortener of examples/url_shortener.sql\n'
\set ECHO none
SET client_min_messages = warning;
\o /dev/null
\ir url_shortener.sql
\o
\set ECHO queries
SELECT url, shortener.shorten(url)
FROM unnest('{https://example.com/tea, https://example.com/jam, https://example.com/tea}'::text[]) url;
SELECT shortener.add_vanity('menu', 'https://example.com/menu');
SELECT shortener.visit('menu'), shortener.visit(shortener.shorten('https://example.com/tea'));
SELECT * FROM shortener.click_counts;
