// The setting snowflake.machine_map: one text that gives each server of a fleet its machine id.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace snowflake {

// host[:port]=id, where the host may hold {n} once.
struct MapEntry {
  std::string_view text;  // the whole entry, for messages
  std::string_view head;  // the host name, or its part before {n}
  std::string_view tail;  // its part after {n}
  bool is_numbered;
  int32_t port;  // 0 for any
  int32_t id;
};

struct MapFault {
  std::string_view entry;
  const char* problem = nullptr;   // null if there is none; else it completes "Entry "x" ..."
  std::string_view other_entry{};  // follows the problem, if it involves a second one
};

struct ParsedMap {
  std::span<const MapEntry> entries;  // by rising id
  MapFault fault;
};

// How many entries a text can have at most.
size_t map_capacity(std::string_view map);

// `room` has map_capacity() elements. The result points into it and into `map`.
ParsedMap parse_machine_map(std::string_view map, std::span<MapEntry> room);

struct MapAnswer {
  int32_t id = -1;  // -1 if no entry names the server, or with a fault
  MapFault fault;
};

// Of the entries that match, one with a port wins; then one for the whole host name over one for
// its first label; then one without {n}; then the longer.
MapAnswer look_up_machine(std::span<const MapEntry> entries, std::string_view host, int32_t port);

}  // namespace snowflake
