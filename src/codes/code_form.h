// A pattern with the characters for its blanks.
#pragma once

#include "core/pattern.h"
#include "server/random.h"
#include "server/text.h"

namespace snowflake {

struct CodeForm {
  std::string_view pattern;
  std::string_view characters;

  // A random code, as a text.
  [[nodiscard]] Datum draw() const {
    return make_text(pattern.size(), [&](std::span<char> code) {
      std::ranges::copy(pattern, code.begin());
      fill_blanks(code, characters, random_word);
    });
  }
};

}  // namespace snowflake
