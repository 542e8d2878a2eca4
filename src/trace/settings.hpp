#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/fields.hpp"
#include "trace/selection.hpp"

namespace wr::trace {

/// With `clock` and `automatic`, each Device says whether its dispatches time themselves. If not, it runs as `work`.
enum class TimingMode : uint32_t { work, batch, submit, isolated, clock, automatic };

/// What ends a frame. `automatic` is only ever asked for; `extension` and `end` only ever happen.
enum class Boundary : uint32_t { automatic, present, wait, submit, scope, extension, end };

enum class SelectorKind : uint32_t { scope, pipeline };

std::string_view name_of(TimingMode mode);
std::string_view name_of(Boundary boundary);
std::string_view name_of(SelectorKind kind);

struct Selector {
  SelectorKind kind = SelectorKind::scope;
  std::string pattern;
  WR_FIELDS(kind, pattern)
};

struct Tag {
  std::string key;
  std::string value;
  WR_FIELDS(key, value)
};

/// What the user asked wr-capture for. What really happened is in the Checkpoint.
struct Settings {
  TimingMode timing = TimingMode::work;
  std::vector<Selector> selectors;
  uint64_t sample = 1;
  FrameRange frames;
  Boundary boundary = Boundary::automatic;
  std::string boundary_scope;
  bool statistics = false;
  bool indirect = false;
  bool driver_statistics = true;
  bool breadcrumbs = false;
  std::vector<std::string> validate;  ///< Of core, sync, gpu and best.
  bool printf = false;
  std::vector<std::string> dump;  ///< Patterns.
  uint64_t dump_limit = uint64_t{64} << 20;
  uint64_t budget = uint64_t{256} << 20;
  std::vector<Tag> tags;
  bool count = false;
  std::vector<std::string> extract;  ///< PATTERN or PATTERN#N.
  uint64_t extract_limit = uint64_t{512} << 20;
  WR_FIELDS(timing, selectors, sample, frames, boundary, boundary_scope, statistics, indirect, driver_statistics,
            breadcrumbs, validate, printf, dump, dump_limit, budget, tags, count, extract, extract_limit)

  bool validates() const { return printf || !validate.empty(); }
  bool copies_resources() const { return !dump.empty() || !extract.empty(); }
};

/// `PATTERN#N`, taken apart. A pattern that does not end in # and digits has the ordinal 0.
struct ExtractPattern {
  explicit ExtractPattern(std::string_view text);

  std::string pattern;
  uint64_t ordinal = 0;
};

}  // namespace wr::trace
