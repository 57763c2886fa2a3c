// The secrets of keyed short codes, and who may use them.
#pragma once

#include "codes/aes.h"
#include "core/permutation.h"
#include "server/members.h"

namespace snowflake {

struct Key {
  Aes128 cipher;
  size_t length = 0;

  Permutation<Aes128> permutation() { return {cipher, length}; }

  // Call this before handing out what permutation() gave.
  void check_cipher() const {
    if (cipher.failed()) report_cipher_failure();
  }

  [[noreturn]] static void report_cipher_failure();
};

// Raises an error unless the key exists and the current user may use it. Good until the next call.
Key& find_key(std::string_view name);

// A text[] of the names of the keys whose role no longer exists.
Datum keys_without_a_role();

}  // namespace snowflake
