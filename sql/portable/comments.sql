-- What psql shows beside each name

COMMENT ON DOMAIN @schema@.snowflake_layout IS 'the name of a preset layout';
COMMENT ON FUNCTION @schema@.snowflake_id(@schema@.snowflake_layout, integer) IS
    'a new Snowflake id';
COMMENT ON FUNCTION @schema@.snowflake_code(@schema@.snowflake_layout) IS
    'a new Snowflake id in Base62';
COMMENT ON FUNCTION @schema@.snowflake_machine_id() IS 'this database''s machine id';
COMMENT ON FUNCTION @schema@.snowflake_set_machine_id(integer) IS
    'stores this database''s machine id';
COMMENT ON FUNCTION @schema@.snowflake_decode(bigint, @schema@.snowflake_layout) IS
    'the fields of a Snowflake id';
COMMENT ON FUNCTION @schema@.snowflake_time(bigint, @schema@.snowflake_layout) IS
    'the time of a Snowflake id';
COMMENT ON FUNCTION @schema@.snowflake_machine(bigint, @schema@.snowflake_layout) IS
    'the machine id of a Snowflake id';
COMMENT ON FUNCTION @schema@.snowflake_compose(timestamptz, int, int, @schema@.snowflake_layout) IS
    'the Snowflake id with these fields';
COMMENT ON FUNCTION @schema@.snowflake_floor(timestamptz, @schema@.snowflake_layout) IS
    'the lowest Snowflake id of the tick that holds a time';
COMMENT ON FUNCTION
    @schema@.snowflake_between(bigint, timestamptz, timestamptz, @schema@.snowflake_layout) IS
    'whether a Snowflake id is from since to before until';
COMMENT ON FUNCTION @schema@.uuid4() IS 'a version 4 (random) UUID';
COMMENT ON FUNCTION @schema@.uuid7() IS 'a version 7 UUID';
COMMENT ON FUNCTION @schema@.uuid7_at(timestamptz) IS 'a version 7 UUID for a given time';
COMMENT ON FUNCTION @schema@.uuid7_time(uuid) IS 'the time of a version 7 UUID';
COMMENT ON FUNCTION @schema@.uuid7_floor(timestamptz) IS
    'the lowest version 7 UUID of a millisecond';
COMMENT ON FUNCTION @schema@.uuid7_between(uuid, timestamptz, timestamptz) IS
    'whether a version 7 UUID is from since to before until';
COMMENT ON FUNCTION @schema@.base62_encode(bigint, integer, text) IS 'a number in Base62';
COMMENT ON FUNCTION @schema@.base62_decode(text, text) IS 'the number of a Base62 code';
COMMENT ON FUNCTION @schema@.base62_try_decode(text, text) IS
    'the number of a Base62 code; NULL for a bad code';

