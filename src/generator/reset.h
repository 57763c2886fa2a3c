// Recovery from a clock that was in the future.
#pragma once

namespace snowflake {

// Lowers the lanes, the UUID stamp and this database's mark, where they lie too far ahead.
void forget_future();

}  // namespace snowflake
