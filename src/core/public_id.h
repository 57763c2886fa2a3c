// Public ids: a prefix, and one AES block that holds the id and a check of the prefix.
// Users store these, so no result may ever change. docs/formats.md defines them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base62.h"

namespace snowflake {

// 16 bytes as two big-endian words, the higher first.
using AesBlock = std::array<uint64_t, 2>;

// A prefix, and what stands for it in a block.
struct PublicIdType {
  std::string_view prefix;
  uint64_t check;

  // Takes the first word of the prefix's SHA-256. No keyed short code's block has the top bit.
  static constexpr uint64_t check_from(uint64_t digest) { return digest | uint64_t{1} << 63; }

  [[nodiscard]] constexpr size_t code_length() const { return prefix.size() + 1 + kUuidDigits; }

  [[nodiscard]] constexpr AesBlock plain_block(int64_t id) const {
    return {check, static_cast<uint64_t>(id)};
  }

  // Null if the block was not made for this prefix, or was decrypted with another key.
  [[nodiscard]] constexpr std::optional<int64_t> id_in(AesBlock plain) const {
    return plain[0] == check ? std::optional{static_cast<int64_t>(plain[1])} : std::nullopt;
  }

  // `code` has code_length() characters.
  constexpr void write(AesBlock encrypted, std::span<char> code) const {
    std::ranges::copy(prefix, code.begin());
    code[prefix.size()] = '_';
    base62_write_wide(encrypted, kDefaultAlphabet, code.last(kUuidDigits));
  }

  // Null for any text that write() never gives.
  [[nodiscard]] constexpr std::optional<AesBlock> read(std::string_view code) const {
    if (code.size() != code_length() || !code.starts_with(prefix) || code[prefix.size()] != '_') {
      return std::nullopt;
    }
    const auto number = base62_read_22(code.substr(prefix.size() + 1));
    if (!number) return std::nullopt;
    return AesBlock{static_cast<uint64_t>(*number >> 64), static_cast<uint64_t>(*number)};
  }
};

}  // namespace snowflake
