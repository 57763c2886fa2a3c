-- Users store these codes: the results here never change.
SELECT short_code_create_key('links', secret => '\x000102030405060708090a0b0c0d0e0f');
SELECT n, code, short_code_decode(code, 'links') = n AS back
FROM unnest('{0, 1, 2, 3521614606207, 3521614606208, 9223372036854775807}'::bigint[]) AS n,
    short_code_encode(n, 'links') AS code;
SELECT value, short_code_hash(value), short_code_hash(value, 1) AS one, short_code_hash(value, 22) AS most
FROM unnest('{"", https://example.com/, é}'::text[]) AS value;

SELECT count(short_code_decode(code, 'links')) AS decoded
FROM unnest(ARRAY['', 'abcdef', 'abc-efg', 'abcdeé', 'abcdefghijkl', repeat('z', 10000000)]) AS code;

SELECT taken, length, any_collision::numeric(7, 6), next_collision::numeric(7, 6),
    round(expected_tries::numeric, 6) AS expected_tries
FROM (VALUES (0, 7), (1000000, 7), (6000000000, 7), (10, 1), (62, 1), (63, 1)) AS t (taken, length),
    short_code_odds(taken, length);
SELECT short_code_random() ~ '^[0-9a-zA-Z]{7}$' AS seven, length(short_code_random(64));

-- A key that was rolled back is forgotten at once.
BEGIN;
SAVEPOINT before_key;
SELECT short_code_create_key('draft', 4);
SELECT length(short_code_encode(1, 'draft'));
ROLLBACK TO before_key;
SELECT short_code_create_key('draft', 5);
SELECT length(short_code_encode(1, 'draft'));
ROLLBACK;
SELECT short_code_encode(1, 'draft');

-- More keys in one statement than a backend keeps ready.
SELECT count(short_code_create_key('tenant' || n)) FROM generate_series(0, 19) AS n;
SELECT count(DISTINCT code), bool_and(short_code_decode(code, 'tenant' || n % 20) = 1) AS back
FROM generate_series(1, 100) AS n, short_code_encode(1, 'tenant' || n % 20) AS code;

\set SHOW_CONTEXT never
SELECT short_code_create_key('links');
SELECT short_code_create_key('');
SELECT short_code_create_key('short', 3);
SELECT short_code_create_key('weak', secret => 'hunter2');
SELECT short_code_grant_key('missing', 'pg_monitor');
SELECT short_code_encode(-1, 'links');
SELECT short_code_random(0);
SELECT short_code_random(65);
SELECT short_code_hash('x', 23);
SELECT short_code_odds(-1);

-- Unused codes: the last free one is found, and then the space is full.
CREATE TABLE tiny (code varchar(1) PRIMARY KEY DEFAULT short_code_unused('tiny', 'code', 1));
INSERT INTO tiny SELECT FROM generate_series(1, 62);
INSERT INTO tiny DEFAULT VALUES;
\echo :SQLSTATE
DELETE FROM tiny WHERE code = 'x';
INSERT INTO tiny DEFAULT VALUES RETURNING code;

CREATE TABLE split (code text PRIMARY KEY DEFAULT short_code_unused('split', 'code', 1))
    PARTITION BY HASH (code);
CREATE TABLE split0 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE split1 PARTITION OF split FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO split SELECT FROM generate_series(1, 62);
SELECT count(*) FROM split;

CREATE TABLE loose (n integer UNIQUE, code text, UNIQUE (code, n));
CREATE INDEX ON loose (code);
CREATE UNIQUE INDEX ON loose (code) WHERE n > 0;
CREATE UNIQUE INDEX ON loose (lower(code));
SELECT short_code_unused('loose', 'code');
SELECT short_code_unused('loose', 'n');
SELECT short_code_unused('loose', 'missing');
SELECT short_code_unused('loose', 'ctid');
SELECT short_code_unused(0, 'code');
\set VERBOSITY sqlstate
SELECT short_code_unused('loose_n_key', 'n');
SELECT short_code_unused('snowflake_layouts', 'name');
ALTER TABLE tiny ADD other text UNIQUE DEFAULT short_code_unused('tiny', 'other');
DROP TABLE tiny, split, loose;
