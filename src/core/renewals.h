// The latest values of each database's mark, and where in the WAL they were written. While the
// newest is on its way to the disk, ids go on under an earlier one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/time.h"

namespace snowflake {

struct Renewal {
  UnixMs until{};
  uint64_t wal_location = 0;

  constexpr bool operator==(const Renewal&) const = default;
};

// Values that one mark had in a row, newest first, each lower than the one before it in the array.
// Four reach back a whole reserve.
struct Chain {
  std::array<Renewal, 4> links{};

  // The highest value that is durable once the WAL is, up to this location.
  [[nodiscard]] constexpr UnixMs durable_until(uint64_t wal_location) const {
    for (const Renewal& link : links) {
      if (link.wal_location <= wal_location) return link.until;
    }
    return {};
  }

  // The earliest value that reaches `time`. The newest must.
  [[nodiscard]] constexpr Renewal first_to_cover(UnixMs time) const {
    return *std::find_if(links.rbegin(), links.rend(),
                         [&](auto link) { return link.until >= time; });
  }
};

// This is only a cache, and is believed only for a value that the caller has just read from the
// mark itself. Whatever else changes or replaces a mark gives it another WAL location, and so voids
// the chain: setval(), a restore, a reset, a rollback, DROP EXTENSION, or an older library.
class Renewals {
 public:
  static constexpr size_t kDatabases = 128;

  // The chain that ends in `current`, which may be that value alone.
  [[nodiscard]] constexpr Chain chain(uint32_t database, Renewal current) const {
    const Entry& entry = entries_[find(database)];
    const auto& links = entry.chain.links;
    Chain chain{{current}};
    if (entry.database == database) {
      std::copy(std::ranges::find(links, current), links.end(), chain.links.begin());
    }
    return chain;
  }

  // `next` has taken the place of `previous`, which is empty if it vouched for no id.
  constexpr void add(uint32_t database, Renewal previous, Renewal next) {
    const Chain before = chain(database, previous);
    Entry& entry = entries_[find(database)];
    entry = {database, {{next}}};
    std::copy(before.links.begin(), before.links.end() - 1, entry.chain.links.begin() + 1);
  }

 private:
  struct Entry {
    uint32_t database = 0;
    Chain chain;
  };

  // The database's entry, or else the one that was written longest ago.
  [[nodiscard]] constexpr size_t find(uint32_t database) const {
    const auto written = [&](size_t i) { return entries_[i].chain.links[0].wal_location; };
    size_t oldest = 0;
    for (size_t i = 0; i < kDatabases; ++i) {
      if (entries_[i].database == database) return i;
      if (written(i) < written(oldest)) oldest = i;
    }
    return oldest;
  }

  std::array<Entry, kDatabases> entries_{};
};

}  // namespace snowflake
