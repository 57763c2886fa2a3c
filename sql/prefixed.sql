-- Users store these codes: the results here never change.
\pset null NULL
\set SHOW_CONTEXT never
SELECT short_code_create_key('old', secret => '\x000102030405060708090a0b0c0d0e0f'),
    short_code_create_key('new');
SELECT id, code, public_id_decode(code, 'usr', 'new', 'old') = id AS back
FROM unnest('{0, 1, 440406016, -1, 9223372036854775807, -9223372036854775808}'::bigint[]) AS id,
    public_id_encode(id, 'usr', 'old') AS code;

\set code usr_3U5j6Qgoknif9zt3srXy5s
SELECT public_id_decode(:'code', 'usr', 'new') AS other_key,
    public_id_decode(replace(:'code', 'usr', 'org'), 'org', 'old') AS other_prefix,
    public_id_decode(:'code', 'usr', VARIADIC '{}') AS no_key,
    public_id_decode(:'code', 'usr', 'old', NULL) AS null_key,
    public_id_decode(:'code', 'usr', VARIADIC '{{new}, {old}}') AS nested;
SELECT count(public_id_decode('usr_' || base62_encode_uuid(md5(n::text)::uuid), 'usr', 'new', 'old')) AS forged
FROM generate_series(1, 1000000) AS n;

SELECT count(public_id_decode(code, 'usr', 'old')) AS public_ids, count(typeid_decode(code)) AS typeids,
    count(ulid_decode(code)) AS ulids, count(base62_try_decode_uuid(code)) AS base62,
    count(short_code_parse(code, 'usr_####')) AS patterns
FROM unnest(ARRAY['', ' ' || :'code', upper(:'code'), 'usr_' || repeat('é', 11), repeat('é', 13),
    'usr_' || repeat('Z', 22), repeat('z', 10000000), repeat(' -', 5000000), repeat('é', 5000000)]) AS code;

SELECT public_id_encode(1, 'usr_', 'old');
\set VERBOSITY terse
SELECT public_id_encode(1, '', 'old');
SELECT public_id_decode(:'code', 'Usr', 'old');
SELECT public_id_decode(:'code', 'usr', 'old', 'missing');
SELECT typeid_encode(uuid4(), repeat('a', 64));

-- The first is from the TypeID specification (jetify-com/typeid), the second from ulid/javascript.
SELECT typeid_encode(id, 'prefix'), typeid_encode(id) AS bare,
    typeid_decode(typeid_encode(id, 'a_b')) = id AS any_prefix,
    typeid_decode(typeid_encode(id, 'a_b'), 'a') AS other_prefix, typeid_decode(NULL)
FROM (VALUES ('01890a5d-ac96-774b-bcce-b302099a8057'::uuid)) AS t (id);
SELECT id, ulid_encode(id), base62_try_decode_uuid(base62_encode_uuid(id)) = id AS back
FROM ulid_decode('01aryz6s41tsv4rrffq69g5fav') AS id;

-- Seeds can run twice.
SELECT short_code_ensure_key('seeded', 5, used_by => 'pg_monitor'), short_code_ensure_key('seeded'),
    short_code_ensure_key('seeded', 5), short_code_ensure_key('plain');
SELECT short_code_ensure_key('old', secret => '\x000102030405060708090a0b0c0d0e0f');
SELECT short_code_ensure_key('seeded', 7, '\x000102030405060708090a0b0c0d0e0f', 'pg_signal_backend');
SELECT name, length, nullif(used_by::text, quote_ident(current_user)) AS used_by FROM short_code_list_keys();
SELECT fingerprint, fingerprint = left(encode(sha256(
        'snowflake key fingerprint' || '\x000102030405060708090a0b0c0d0e0f'::bytea), 'hex'), 32) AS as_documented
FROM short_code_list_keys() WHERE name = 'old';

-- A key that is dropped is gone at once, and back with a rollback.
BEGIN;
SELECT public_id_decode(:'code', 'usr', 'old');
SELECT short_code_drop_key('old'), short_code_create_key('old');
SELECT public_id_decode(:'code', 'usr', 'old');
ROLLBACK;
SELECT public_id_decode(:'code', 'usr', 'old');
SELECT count(short_code_drop_key(name)) FROM short_code_list_keys();
SELECT short_code_drop_key('old');

-- Patterns.
SELECT short_code_fill('INV-####-####') ~ '^INV-[0-9A-HJKMNP-TV-Z]{4}-[0-9A-HJKMNP-TV-Z]{4}$' AS filled,
    short_code_fill('№ ##', 'chars:ab') ~ '^№ [ab]{2}$' AS own_alphabet,
    short_code_parse(' inv 0lab-iz-oO ', 'INV-####-####'), short_code_parse('№b a', '№ ##', 'chars:ab');
SELECT short_code_fill('INV');
SELECT short_code_fill(repeat('#', 65));
SELECT short_code_fill(repeat('é', 127) || '##');
SELECT short_code_parse('x', '#', 'ABC');
CREATE TABLE vouchers (code text PRIMARY KEY DEFAULT short_code_fill_unused('vouchers', 'code', 'V-#', 'digits'));
INSERT INTO vouchers SELECT FROM generate_series(1, 10);
INSERT INTO vouchers DEFAULT VALUES;
DROP TABLE vouchers;
