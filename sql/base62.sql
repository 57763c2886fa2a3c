SELECT n, base62_encode(n), base62_encode(n, 4, 'ascii') AS ascii, base62_decode(base62_encode(n, 64))
FROM unnest('{0, 100, 1000, 1000000, 56800235584, 9223372036854775807}'::bigint[]) AS n;
SELECT base62_encode(100, alphabet => digits), base62_decode('Yn', digits)
FROM reverse('0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ') AS digits;
SELECT id, base62_encode_uuid(id), base62_decode_uuid(ltrim(base62_encode_uuid(id), '0')) = id AS back
FROM unnest('{00000000-0000-0000-0000-000000000064, ffffffff-ffff-ffff-ffff-ffffffffffff}'::uuid[]) id;

SELECT left(code, 12), base62_try_decode(code)
FROM unnest(ARRAY['1C', '', ' 1C', '1é', 'aZl8N0y58M8', repeat('z', 10000000),
    repeat('é', 5000000), repeat('0', 10000000) || '1C']) AS code;

SELECT base62_decode('');
SELECT base62_decode('ab€c');
\echo :SQLSTATE
SELECT base62_decode('aZl8N0y58M8');
\echo :SQLSTATE
SELECT base62_decode(repeat('z', 10000000));
SELECT base62_decode_uuid('');
SELECT base62_decode_uuid(repeat('é', 5000000));
SELECT base62_decode_uuid('7N42dgm5tFLK9N8MT7fHC8');
SELECT base62_encode(-1);
SELECT base62_encode(1, 65);
SELECT base62_encode(1, -1);
SELECT base62_encode(1, alphabet => repeat('a', 62));
SELECT base62_try_decode('1', 'hex');
\echo :SQLSTATE
