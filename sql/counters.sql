\set SHOW_CONTEXT never
CREATE SEQUENCE tickets INCREMENT 1000 MAXVALUE 2500;
SELECT counter_block('tickets') FROM generate_series(1, 3);
CREATE SEQUENCE top INCREMENT 1000 START 9223372036854775800;
SELECT counter_block('top');

SET snowflake.machine_id = 7;
CREATE TABLE "Links" (n bigint GENERATED ALWAYS AS IDENTITY (CACHE 20));
INSERT INTO "Links" SELECT FROM generate_series(1, 3);
SELECT counter_stripe(pg_get_serial_sequence('"Links"', 'n'), 10);
INSERT INTO "Links" SELECT FROM generate_series(1, 2) RETURNING n;
TRUNCATE "Links" RESTART IDENTITY;
INSERT INTO "Links" DEFAULT VALUES RETURNING n;

CREATE SEQUENCE fresh MINVALUE -100;
SELECT counter_stripe('fresh'), nextval('fresh'), counter_stripe('fresh'), nextval('fresh');

CREATE SEQUENCE blocks INCREMENT 1000;
SELECT counter_block('blocks'), counter_stripe('blocks', 10);

CREATE SEQUENCE wheel CYCLE;
SELECT counter_block('wheel');
SELECT counter_block('"Links"');
SELECT counter_stripe('fresh', 7);
SELECT counter_stripe('tickets');
SET snowflake.machine_id = -1;
\set VERBOSITY terse
SELECT counter_stripe('fresh');
SELECT increment_by FROM pg_sequences WHERE sequencename = 'tickets';
DROP TABLE "Links";
DROP SEQUENCE tickets, top, fresh, blocks, wheel;
