// What a backend has worked out for each of many names, found in constant time.
#pragma once

#include <array>
#include <new>

#include "server/postgres.h"

extern "C" {
#include <utils/memutils.h>
}

namespace snowflake {

// Holds up to 2,048 values. Each name has a set of eight places, which it shares by turns.
template <typename Value>
class NameCache {
 public:
  // Null if the name has no place.
  Value* find(std::string_view name) {
    for (Entry* entry : set_of(name).entries) {
      if (entry != nullptr && entry->name == name) return &entry->value;
    }
    return nullptr;
  }

  // Gives the name a place, whose value is new or is still that of an earlier name.
  Value& add(std::string_view name) {
    Set& set = set_of(name);
    Entry*& entry = set.entries[set.turn++ % set.entries.size()];
    if (entry == nullptr) entry = new (MemoryContextAlloc(TopMemoryContext, sizeof(Entry))) Entry{};
    auto* copy = static_cast<char*>(MemoryContextAlloc(TopMemoryContext, name.size()));
    if (entry->name.data() != nullptr) pfree(const_cast<char*>(entry->name.data()));
    std::ranges::copy(name, copy);
    entry->name = {copy, name.size()};
    return entry->value;
  }

 private:
  struct Entry {
    std::string_view name;
    Value value;
  };

  struct Set {
    std::array<Entry*, 8> entries;
    size_t turn;
  };

  // Inline, because names are a few bytes long and a call would cost more than the hash.
  Set& set_of(std::string_view name) {
    size_t hash = 0;
    for (const char c : name) hash = hash * 33 + static_cast<unsigned char>(c);
    return sets_[hash % sets_.size()];
  }

  std::array<Set, 256> sets_{};
};

}  // namespace snowflake
