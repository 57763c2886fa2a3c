\pset null NULL
SELECT * FROM idempotency_status('pay', 'k');
SELECT status, token FROM idempotency_claim('pay', 'k', '{"a": 1, "b": 2}') \gset
\echo :status
SELECT * FROM idempotency_status('pay', 'k');
SELECT * FROM idempotency_claim('pay', 'k', '{"b": 2.0, "a": 1}');
SELECT * FROM idempotency_claim('pay', 'k', '{"a": 2}');
SELECT idempotency_complete('pay', 'k', :token, '"paid"');
SELECT * FROM idempotency_status('pay', 'k');
SELECT * FROM idempotency_claim('pay', 'k', '{"a": 1, "b": 2}');
SELECT * FROM idempotency_claim('pay', 'k');
SELECT status AS other_scope FROM idempotency_claim('refund', 'k');

-- Completing again is harmless, but a response is never replaced.
SELECT idempotency_complete('pay', 'k', :token, '"paid"');
SELECT idempotency_complete('pay', 'k', :token, '"declined"');

-- A rolled-back claim, a lapsed lease and an expired key are new again.
BEGIN;
SELECT status FROM idempotency_claim('pay', 'undone');
ROLLBACK;
SELECT status FROM idempotency_claim('pay', 'undone');

SELECT token AS old_token FROM idempotency_claim('pay', 'lapsed', lease => '0') \gset
SELECT * FROM idempotency_status('pay', 'lapsed');
SELECT status AS other_request FROM idempotency_claim('pay', 'lapsed', '1');
SELECT status, token > :old_token AS rises FROM idempotency_claim('pay', 'lapsed');
\set VERBOSITY sqlstate
SELECT idempotency_complete('pay', 'lapsed', :old_token, NULL);
\set VERBOSITY default

SELECT idempotency_complete('pay', 'old', token, NULL) FROM idempotency_claim('pay', 'old', ttl => '0');
SELECT * FROM idempotency_status('pay', 'old');
SELECT status FROM idempotency_claim('pay', 'old', '"another request"');

SELECT count(idempotency_claim('purge', n::text, ttl => '0')) FROM generate_series(1, 5) AS n;
SELECT idempotency_purge(3), idempotency_purge(), idempotency_purge();
SELECT scope, key FROM idempotency_keys ORDER BY 1, 2;

-- The largest scope and key, which don't compress, with a request and a response stored out of line.
SELECT short_code_random(64) AS seed \gset
SELECT string_agg(md5(:'seed' || n), '') FILTER (WHERE n <= 32) AS long,
    jsonb_agg(md5(n::text)) AS large
FROM generate_series(1, 5000) AS n \gset
SELECT idempotency_complete(:'long', reverse(:'long'), token, :'large')
FROM idempotency_claim(:'long', reverse(:'long'), :'large');
SELECT status, response = :'large' AS whole FROM idempotency_claim(:'long', reverse(:'long'), :'large');

SELECT idempotency_claim('pay', NULL);
SELECT idempotency_claim(NULL, 'k');
SELECT idempotency_claim('pay', '');
SELECT idempotency_claim('pay', repeat('k', 1025));
SET IntervalStyle = 'postgres';
SELECT idempotency_claim('pay', 'k', ttl => '-1 day');
SELECT idempotency_claim('pay', 'k', lease => NULL);
SELECT idempotency_complete('pay', 'never', 1, NULL);
SELECT idempotency_complete('pay', 'k', NULL, NULL);
SELECT idempotency_purge(0);
BEGIN READ ONLY;
SELECT status FROM idempotency_status('pay', 'k');
SELECT idempotency_claim('pay', 'k');
ROLLBACK;
