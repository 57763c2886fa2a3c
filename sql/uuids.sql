SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
CREATE TABLE events (n serial, id uuid PRIMARY KEY DEFAULT uuid7(), token uuid UNIQUE DEFAULT uuid4());
INSERT INTO events SELECT FROM generate_series(1, 10000);
SELECT array_agg(n ORDER BY id) = array_agg(n ORDER BY n) AS in_order,
    bool_and(id::text ~ '^.{14}7.{4}[89ab]') AS version_7,
    bool_and(token::text ~ '^.{14}4.{4}[89ab]') AS version_4,
    bool_and(uuid7_between(id, now() - interval '10 minutes', now() + interval '1 minute')) AS recent,
    count(uuid7_time(token)) AS times_of_version_4
FROM events;
DROP TABLE events;

SELECT at, left(uuid7_at(at)::text, 18), uuid7_time(uuid7_at(at)), uuid7_at(at) <> uuid7_at(at) AS random
FROM unnest('{1970-01-01, 2024-02-29 12:00:00.1235, 10889-08-02 05:31:50.655}'::timestamptz[]) at;
SELECT at, uuid7_floor(at)
FROM unnest('{-infinity, 1969-12-31, 2024-02-29 12:00:00.1235, 12000-01-01, infinity}'::timestamptz[]) at;
SELECT uuid7_time('018df4bc-567b-7000-c000-000000000000') AS other_variant;

SELECT uuid7_at('1969-12-31 23:59:59.9999');
\echo :SQLSTATE
\set VERBOSITY terse
SELECT uuid7_at('10889-08-02 05:31:50.656');
SELECT uuid7_at('infinity');
SELECT uuid7_at('-infinity');
