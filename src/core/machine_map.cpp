#include "core/machine_map.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "core/scanner.h"

namespace snowflake {
namespace {

constexpr int64_t kHighestPort = 65535;

std::string_view without_final_dot(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with('.') ? 1 : 0));
}

std::string_view take_name(Scanner& in) {
  const std::string_view start = in.rest();
  while (in.take_number().digits > 0 || in.take_letter() || in.take('-') || in.take('_') ||
         in.take('.')) {
  }
  return start.substr(0, start.size() - in.rest().size());
}

// Returns what is wrong, or null.
const char* scan_entry(Scanner& in, MapEntry& entry) {
  entry.head = take_name(in);
  entry.is_numbered = in.take_prefix("{n}");
  if (entry.is_numbered) entry.tail = take_name(in);
  std::string_view& last = entry.is_numbered ? entry.tail : entry.head;
  last = without_final_dot(last);
  if (entry.head.empty() && !entry.is_numbered) return "must begin with a host name";

  in.skip_spaces();
  if (in.take(':')) {
    in.skip_spaces();
    const int64_t port = in.take_number().value;
    if (port < 1 || port > kHighestPort) return "needs a port from 1 to 65535 after the colon";
    entry.port = static_cast<int32_t>(port);
    in.skip_spaces();
  }
  if (!in.take('=')) return "must be host=id or host:port=id, with at most one {n} in the host";

  in.skip_spaces();
  const Scanner::Number id = in.take_number();
  if (id.digits == 0 || id.value > INT32_MAX || !in.at_boundary()) {
    return "needs a machine id from 0 to 2147483647, in decimal digits";
  }
  entry.id = static_cast<int32_t>(id.value);
  return nullptr;
}

bool same_name(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

bool name_before(std::string_view left, std::string_view right) {
  return std::ranges::lexicographical_compare(left, right, {}, ascii_lower, ascii_lower);
}

bool server_before(const MapEntry& left, const MapEntry& right) {
  if (!same_name(left.head, right.head)) return name_before(left.head, right.head);
  if (!same_name(left.tail, right.tail)) return name_before(left.tail, right.tail);
  return std::tie(left.is_numbered, left.port) < std::tie(right.is_numbered, right.port);
}

// Sorts the entries, and blames two of which neither comes before the other.
template <typename Before>
MapFault sort_apart(std::span<MapEntry> entries, Before before, const char* problem) {
  std::ranges::sort(entries, before);
  const auto twin = std::ranges::adjacent_find(
      entries, [&](const MapEntry& left, const MapEntry& right) { return !before(left, right); });
  return twin == entries.end() ? MapFault{} : MapFault{twin[1].text, problem, twin[0].text};
}

// The number that {n} stands for, or 0 for an entry without it; null if the name doesn't match.
std::optional<int64_t> match(const MapEntry& entry, std::string_view name) {
  if (!entry.is_numbered) return same_name(entry.head, name) ? std::optional{0L} : std::nullopt;
  const size_t fixed = entry.head.size() + entry.tail.size();
  if (name.size() <= fixed || !same_name(entry.head, name.substr(0, entry.head.size())) ||
      !same_name(entry.tail, name.substr(name.size() - entry.tail.size()))) {
    return std::nullopt;
  }
  Scanner digits{name.substr(entry.head.size(), name.size() - fixed)};
  const int64_t number = digits.take_number().value;
  return digits.done() ? std::optional{number} : std::nullopt;
}

}  // namespace

size_t map_capacity(std::string_view map) {
  return static_cast<size_t>(std::ranges::count(map, '='));
}

ParsedMap parse_machine_map(std::string_view map, std::span<MapEntry> room) {
  Scanner in{map};
  size_t count = 0;
  for (in.skip_separators(); !in.done(); in.skip_separators()) {
    const std::string_view rest = in.rest();
    MapEntry entry{};
    if (const char* problem = scan_entry(in, entry)) {
      return {{}, {rest.substr(0, rest.find_first_of(",;\n")), problem}};
    }
    entry.text = rest.substr(0, rest.size() - in.rest().size());
    room[count++] = entry;
  }

  const std::span entries = room.first(count);
  MapFault fault = sort_apart(entries, server_before, "names the same server as");
  if (fault.problem == nullptr) {
    fault = sort_apart(
        entries, [](const MapEntry& left, const MapEntry& right) { return left.id < right.id; },
        "has the same machine id as");
  }
  return {entries.first(fault.problem == nullptr ? count : 0), fault};
}

MapAnswer look_up_machine(std::span<const MapEntry> entries, std::string_view host, int32_t port) {
  host = without_final_dot(host);
  MapAnswer answer;
  std::optional<std::tuple<bool, bool, bool, size_t>> best;
  std::string_view best_text;
  for (size_t i = 0; i < entries.size(); ++i) {
    const MapEntry& entry = entries[i];
    const std::optional<int64_t> whole = match(entry, host);
    const std::optional<int64_t> number =
        whole ? whole : match(entry, host.substr(0, host.find('.')));
    if (!number || (entry.port != 0 && entry.port != port)) continue;

    const std::tuple rank{entry.port != 0, whole.has_value(), !entry.is_numbered,
                          entry.head.size() + entry.tail.size()};
    if (best && rank < *best) continue;
    const int64_t id = entry.id + *number;
    if (best == rank) {
      answer = {-1, {entry.text, "matches this server as closely as", best_text}};
    } else if (i + 1 < entries.size() && id >= entries[i + 1].id) {
      answer = {-1,
                {entry.text, "gives this server a machine id that reaches", entries[i + 1].text}};
    } else if (id > INT32_MAX) {
      answer = {-1, {entry.text, "gives this server a machine id past 2147483647"}};
    } else {
      answer = {static_cast<int32_t>(id), {}};
    }
    best = rank;
    best_text = entry.text;
  }
  return answer;
}

}  // namespace snowflake
