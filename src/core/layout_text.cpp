#include "core/layout_text.h"

#include <algorithm>
#include <cstdio>
#include <optional>

#include "core/epoch_text.h"
#include "core/scanner.h"

namespace snowflake {
namespace {

enum Field : size_t { kEpoch, kTick, kTime, kMachine, kCounter, kFieldCount };

constexpr std::array<std::string_view, kFieldCount> kFieldNames{"epoch", "tick", "time", "machine",
                                                                "counter"};

using Seen = std::array<bool, kFieldCount>;

// Digits such as 250101 or 202501010000, read as milliseconds, all fall before 1990.
constexpr UnixMs kLatestDoubtfulEpoch = unix_ms(631'152'000'000);

ParsedLayout failure(std::string_view field, const char* problem, const char* cure = nullptr) {
  return {{}, field, problem, cure};
}

std::optional<Layout> find_preset(Scanner in) {
  for (const Preset& preset : kPresets) {
    if (in.take_word(preset.name)) {
      in.skip_separators();
      return in.done() ? std::optional{preset.layout} : std::nullopt;
    }
  }
  return std::nullopt;
}

Field scan_field_name(Scanner& in) {
  size_t field = 0;
  while (field < kFieldCount && !in.take_word(kFieldNames[field])) ++field;
  return static_cast<Field>(field);
}

bool take_any(Scanner& in, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](auto word) { return in.take_word(word); });
}

const char* scan_tick(Scanner& in, uint16_t& tick_ms) {
  constexpr const char* kBadRange = "must be whole milliseconds from 1ms to 1s";
  const Scanner::Number whole = in.take_number();
  const int64_t fraction = in.take_thousandths();
  if (whole.digits == 0 || whole.value > kMaxTick.count() || fraction < 0) return kBadRange;

  int64_t micros = whole.value * 1000 + fraction;
  in.skip_spaces();
  if (take_any(in, {"s", "sec", "second", "seconds"})) {
    micros *= 1000;
  } else if (!take_any(in, {"ms", "msec", "millisecond", "milliseconds"})) {
    return "needs the unit ms or s";
  }
  if (micros == 0 || micros % 1000 != 0 || Micros{micros} > kMaxTick || !in.at_boundary()) {
    return kBadRange;
  }
  tick_ms = static_cast<uint16_t>(micros / 1000);
  return nullptr;
}

bool scan_bits(Scanner& in, int least, int most, uint8_t& bits) {
  const Scanner::Number number = in.take_number();
  bits = static_cast<uint8_t>(number.value);
  return number.digits > 0 && number.value >= least && number.value <= most && in.at_boundary();
}

// For any field but the epoch.
const char* scan_value(Scanner& in, Field field, const Seen& seen, Layout& layout) {
  if (field == kTick) return scan_tick(in, layout.tick_ms);
  if (field == kTime) {
    if (seen[kMachine] || seen[kCounter]) return "must come before machine and counter";
    return scan_bits(in, 1, kMaxIdBits, layout.time_bits) ? nullptr : "must be 1 to 63 bits";
  }
  if (!seen[kMachine] && field == kCounter) layout.counter_first = 1;
  uint8_t& bits = field == kMachine ? layout.machine_bits : layout.counter_bits;
  return scan_bits(in, 0, kMaxSmallFieldBits, bits) ? nullptr : "must be 0 to 31 bits";
}

// Our word for a field's name in another generator, also with an ending such as "_bits"; or null.
const char* translate(std::string_view name) {
  const auto begins_with = [&](std::initializer_list<std::string_view> stems) {
    return std::ranges::any_of(stems, [&](auto stem) { return Scanner{name}.take_prefix(stem); });
  };
  if (begins_with({"unit", "timeunit", "time_unit", "resolution", "precision"})) {
    return "Write \"tick\" for it.";
  }
  if (begins_with({"time", "ts"})) return "Write \"time\" for it.";
  if (begins_with({"seq", "step", "increment", "count"})) return "Write \"counter\" for it.";
  if (begins_with({"start", "twepoch", "epoch", "origin"})) return "Write \"epoch\" for it.";
  if (begins_with({"worker", "node", "shard", "instance", "server", "machine"})) {
    return "Write \"machine\" for it.";
  }
  return begins_with({"datacenter", "data_center", "process", "region"})
             ? "Add its bits to those of \"machine\"."
             : nullptr;
}

ParsedLayout too_wide(const Layout& layout) {
  return failure("time", "leaves no room for machine and counter within 63 bits",
                 layout.bits() == kMaxIdBits + 1
                     ? "Take one bit off \"time\": the 64th is the sign of a bigint."
                     : R"(Take bits off "time", "machine" or "counter".)");
}

// Explains text that stands where a field's name should.
ParsedLayout stray_text(Scanner in, Field previous) {
  const std::string_view token = in.take_token();
  in.skip_spaces();
  if (!token.empty() && in.take('=')) {
    return failure(token, "is not one of epoch, tick, time, machine and counter", translate(token));
  }
  if (previous == kFieldCount) return failure({}, "is neither a preset nor a description");
  return failure(kFieldNames[previous], previous == kEpoch
                                            ? "is followed by text that is not Z or an offset"
                                            : "is followed by text that is not a field");
}

}  // namespace

ParsedLayout parse_layout(std::string_view text) {
  Scanner in{text};
  in.skip_separators();
  if (const std::optional<Layout> preset = find_preset(in)) return {*preset, {}, nullptr};

  Layout layout{};
  Seen seen{};
  Field previous = kFieldCount;
  bool is_epoch_a_number = false;
  do {
    const Field field = scan_field_name(in);
    if (field == kFieldCount) return stray_text(in, previous);
    if (seen[field]) return failure(kFieldNames[field], "is given twice");
    in.skip_spaces();
    if (!in.take('=')) return failure(kFieldNames[field], "needs an equals sign and a value");
    in.skip_spaces();
    const char* problem = field == kEpoch ? scan_epoch(in, layout.epoch, is_epoch_a_number)
                                          : scan_value(in, field, seen, layout);
    if (problem != nullptr) return failure(kFieldNames[field], problem);
    seen[field] = true;
    previous = field;
    in.skip_separators();
  } while (!in.done());

  for (size_t field = 0; field < kFieldCount; ++field) {
    if (!seen[field]) return failure(kFieldNames[field], "is missing");
  }
  if (layout.bits() > kMaxIdBits) return too_wide(layout);
  if (layout.machine_bits == 0 || layout.counter_bits == 0) layout.counter_first = 0;
  const bool doubtful =
      is_epoch_a_number && layout.epoch != UnixMs{} && layout.epoch < kLatestDoubtfulEpoch;
  return {layout, {}, nullptr, nullptr, doubtful};
}

LayoutText describe_layout(const Layout& layout) {
  const bool whole_second = layout.tick_ms == 1000;
  const bool swapped = layout.counter_first != 0;
  LayoutText text{};
  std::snprintf(text.data(), text.size(), "epoch=%s tick=%d%s time=%d %s=%d %s=%d",
                format_epoch(layout.epoch).data(), whole_second ? 1 : layout.tick_ms,
                whole_second ? "s" : "ms", layout.time_bits, swapped ? "counter" : "machine",
                swapped ? layout.counter_bits : layout.machine_bits,
                swapped ? "machine" : "counter",
                swapped ? layout.machine_bits : layout.counter_bits);
  return text;
}

LayoutText format_layout(const Layout& layout) {
  for (const Preset& preset : kPresets) {
    if (preset.layout == layout) {
      LayoutText text{};
      std::copy(preset.name.begin(), preset.name.end(), text.begin());
      return text;
    }
  }
  return describe_layout(layout);
}

}  // namespace snowflake
