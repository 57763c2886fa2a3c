-- Who may do what, with roles changing inside one transaction.
BEGIN;
SELECT plan(33);
SET snowflake.machine_id = 7;
CREATE ROLE keeper;
CREATE ROLE apps;
CREATE ROLE app IN ROLE apps;
CREATE ROLE outsider;
ALTER DATABASE postgres OWNER TO keeper;

SET ROLE keeper;
SELECT short_code_create_key('shared', used_by => 'apps'), short_code_create_key('own') \gset
CREATE TABLE links (code text UNIQUE DEFAULT short_code_unused('links', 'code'), secret text);
GRANT INSERT ON links TO app, outsider;
GRANT SELECT (code) ON links TO app;
SELECT is(count(DISTINCT secret), 2::bigint, 'the owner reads secrets, and they differ')
FROM snowflake_internal.short_code_keys;
SELECT lives_ok($$ SELECT short_code_encode(1, 'own') $$, 'a key is its maker''s by default');
SELECT lives_ok($$ SELECT short_code_encode(1, 'shared') $$, 'the owner may use every key');
SELECT throws_ok($$ UPDATE snowflake_internal.short_code_keys SET length = 5 $$, '42501', NULL, 'a key never changes');
SELECT throws_ok($$ DELETE FROM snowflake_internal.short_code_keys $$, '42501', NULL, 'nor goes away');
SELECT throws_ok($$ SELECT snowflake_reset() $$, '42501', NULL, 'only a superuser resets');
SELECT lives_ok($$ SELECT idempotency_claim('s', 'owner') $$, 'the owner claims keys');
SELECT lives_ok($$ SELECT snowflake_register_machine('m') $$, 'the owner registers machines');

SET ROLE app;
SELECT lives_ok($$ SELECT short_code_encode(1, 'shared') $$, 'a member uses a key');
SELECT throws_ok($$ TABLE snowflake_internal.short_code_keys $$, '42501', NULL, 'but reads no secret');
SELECT results_eq('SELECT name FROM short_code_list_keys()', ARRAY['shared'], 'and lists only its own');
SELECT lives_ok($$ INSERT INTO links DEFAULT VALUES $$, 'SELECT on the column is enough');

SET ROLE outsider;
SELECT throws_ok(statement, '42501', NULL, 'an outsider may not: ' || statement)
FROM unnest(ARRAY[
    $$SELECT short_code_encode(1, 'shared')$$,
    $$SELECT short_code_decode('abcdefg', 'shared')$$,
    $$SELECT public_id_encode(1, 'usr', 'shared')$$,
    $$SELECT public_id_decode('', 'usr', 'shared')$$,
    $$SELECT short_code_ensure_key('shared')$$,
    $$SELECT short_code_drop_key('shared')$$,
    $$SELECT short_code_create_key('mine')$$,
    $$SELECT short_code_grant_key('shared', 'outsider')$$,
    $$INSERT INTO links DEFAULT VALUES$$,
    $$SELECT idempotency_status('s', 'owner')$$,
    $$SELECT idempotency_grant('outsider')$$,
    $$SELECT snowflake_register_machine('mine')$$,
    $$SELECT snowflake_convert('links')$$,
    $$SELECT setval('snowflake_internal.snowflake_mark', 0)$$,
    $$SET snowflake.machine_id = 8$$
]) AS statement;

SET ROLE keeper;
SELECT idempotency_grant('apps'), short_code_grant_key('own', 'outsider') \gset
ALTER TABLE links ENABLE ROW LEVEL SECURITY;
SET ROLE app;
SELECT lives_ok($$ SELECT idempotency_complete('s', 'app', token, '1'), idempotency_purge()
    FROM idempotency_claim('s', 'app') $$, 'one grant opens idempotency keys to a role''s members');
SELECT throws_like($$ SELECT short_code_unused('links', 'code') $$, 'row security hides%',
    'the probe does not see past row security');

RESET ROLE;
ALTER ROLE outsider RENAME TO insider;
SET ROLE insider;
SELECT lives_ok($$ SELECT short_code_encode(1, 'own') $$, 'a key follows a renamed role');

RESET ROLE;
SELECT idempotency_revoke('apps') \gset
SET ROLE app;
SELECT throws_ok($$ SELECT idempotency_claim('s', 'app') $$, '42501', NULL, 'a grant can be revoked');
SELECT short_code_encode(1, 'shared') \gset
RESET ROLE;
REVOKE apps FROM app;
SET ROLE app;
SELECT throws_ok($$ SELECT short_code_encode(1, 'shared') $$, '42501', NULL,
    'leaving the role ends the use of its key at once');

RESET ROLE;
DROP ROLE apps;
CREATE ROLE apps;
SET ROLE apps;
SELECT throws_ok($$ SELECT short_code_encode(1, 'shared') $$, '42501', NULL,
    'a new role does not inherit a key by its name');

SELECT * FROM finish();
ROLLBACK;
