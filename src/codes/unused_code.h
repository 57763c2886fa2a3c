// Random codes that a column doesn't hold yet.
#pragma once

#include "codes/code_form.h"

namespace snowflake {

// Returns a text. Other backends can't draw the same code before the caller's row is stored.
Datum draw_unused_code(Oid table_oid, const char* column_name, const CodeForm& form);

}  // namespace snowflake
