-- Ids and codes that other projects have published, each with its source on GitHub.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT source, d.*, snowflake_compose(created_at, machine_id, counter, layout) = id AS back
FROM (VALUES
    ('twitter', 856165981072306191, 'vd2org/snowflake'),
    ('twitter', 244105944508796931, 'sferik/twitter-ruby'),
    ('discord', 334385199974967042, 'discord/discord-api-docs'),
    ('discord', 661720242585604096, 'sapphiredev/utilities'),
    ('instagram', 2574205305714324167, 'subzeroid/instagrapi'),
    ('mastodon', 103270115826048975, 'mastodon/documentation'),
    ('redis', 5981966696448054276, 'hengyunabc/redis-id-generator'),
    ('default', 170505378935607296, 'pgEdge/snowflake'),
    ('epoch=2016-09-20T00:00:00+08:00 tick=1s time=29 machine=21 counter=13', 180363646902239241,
        'baidu/uid-generator')
) AS published (layout, id, source), snowflake_decode(id, layout) AS d;

SELECT source, uuid7_time(id::uuid)
FROM (VALUES
    ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', 'ietf-wg-uuidrev/rfc4122bis, version 7'),
    ('919108f7-52d1-4320-9bac-f847db4148a8', 'ietf-wg-uuidrev/rfc4122bis, version 4'),
    ('018bd12c-58b0-7683-8a5b-8752d0e86651', 'google/uuid'),
    ('018570bb-4a7d-7630-a5c4-89b795024c5d', 'fboulnois/pg_uuidv7')
) AS published (id, source);

SELECT source, base62_encode(n, 0, alphabet) = code AS encodes, base62_decode(code, alphabet) = n AS decodes
FROM (VALUES
    ('default', 691337691337, 'caCOuUN', 'fbernier/base62'),
    ('default', 9007199254740993, 'FfGNdXsE9', 'base62/base62.js'),
    ('default', 10231951886, 'base62', 'suminb/base62'),
    ('ascii', 35, 'Z', 'mattheath/base62')
) AS published (alphabet, n, code, source);

-- From dmarcelino/uuid-base62.
SELECT base62_decode_uuid('5FY8KwTsQaUJ2KzHJGetfE');
