-- Frequency tests. The source can't be seeded, so each bound is 7 standard deviations wide: a sound
-- generator fails here less than once in a hundred million runs.
BEGIN;
SELECT plan(13);

CREATE TEMP TABLE samples AS
SELECT uuid_send(uuid7()) AS v7, uuid_send(uuid4()) AS v4, uuid_send(uuid7_at('2024-01-01')) AS fixed,
    short_code_random(7) AS code
FROM generate_series(1, 20000);

-- get_bit() counts from the low end of each byte.
CREATE TEMP TABLE verdicts AS
SELECT abs(sum(get_bit(v7, bit)) - 10000) < limits.deviation AS v7,
    abs(sum(get_bit(v4, bit)) - 10000) < limits.deviation AS v4,
    abs(sum(get_bit(fixed, bit)) - 10000) < limits.deviation AS fixed,
    bit / 8 * 8 + 7 - bit % 8 AS position
FROM samples, generate_series(0, 127) AS bit, (SELECT 7 * sqrt(20000 / 4.0)) AS limits (deviation)
GROUP BY bit, limits.deviation;

SELECT ok(bool_and(v7), 'the last 58 bits of uuid7() are fair') FROM verdicts WHERE position >= 70;
SELECT is(count(*) FILTER (WHERE fixed), 58::bigint, 'so are 58 of uuid7_at()') FROM verdicts;
SELECT is(count(*) FILTER (WHERE v4), 122::bigint, 'and 122 of uuid4()') FROM verdicts;

SELECT is(count(*), 62::bigint * 7, 'each character is as likely as any other in each place')
FROM (
    SELECT FROM samples, generate_series(1, 7) AS place
    GROUP BY place, substr(code, place, 1) COLLATE "C"
    HAVING abs(count(*) - 20000 / 62.0) < 7 * sqrt(20000 / 62.0)
) AS fair;

-- This many draws show a bias as small as that of a byte modulo 62.
SELECT is(count(*), 62::bigint, 'and over a million characters')
FROM (
    SELECT FROM generate_series(1, 20000) AS n, string_to_table(short_code_random(62 + 0 * n), NULL) AS c
    GROUP BY c COLLATE "C" HAVING abs(count(*) - 20000) < 7 * sqrt(20000)
) AS fair;

SELECT is(count(*), size::bigint, 'each character of ' || alphabet || ' is as likely as any other')
FROM (VALUES ('crockford', 32), ('default', 62), ('ascii', 62), ('base58', 58), ('lower', 36),
        ('digits', 10), ('no_vowels', 27), ('chars:#ab', 3)) AS alphabets (alphabet, size),
    LATERAL (
        SELECT FROM generate_series(1, 5000) AS n,
            string_to_table(short_code_fill(repeat('#', size + 0 * n), alphabet), NULL) AS c
        GROUP BY c COLLATE "C" HAVING abs(count(*) - 5000) < 7 * sqrt(5000)
    ) AS fair
GROUP BY alphabet, size;

SELECT * FROM finish();
ROLLBACK;
