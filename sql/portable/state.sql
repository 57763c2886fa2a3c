-- What is stored. It is all in sequences, which ignore rollback and are cheap to read.

CREATE SCHEMA IF NOT EXISTS snowflake_portable;
COMMENT ON SCHEMA snowflake_portable IS 'the state and helpers of snowflake''s portable edition';

CREATE SEQUENCE IF NOT EXISTS snowflake_portable.machine_id AS integer MINVALUE 0;

-- A layout's position is the tick of its latest id, times 2^20, plus that id's counter.
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_default MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_js MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_twitter MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_discord MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_instagram MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_sonyflake MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_mastodon MINVALUE 0;
CREATE SEQUENCE IF NOT EXISTS snowflake_portable.position_redis MINVALUE 0;

