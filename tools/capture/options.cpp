#include "capture/options.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <map>
#include <memory>

#include "trace/error.hpp"
#include "trace/limits.hpp"

namespace wr::capture {
namespace {

using namespace trace;

constexpr uint64_t kSmallestBudget = uint64_t{64} << 10;
constexpr uint64_t kLargestBudget = uint64_t{1} << 40;
constexpr size_t kMaxPatterns = 64;  // The layer keeps the matches of a name as bits of one word.

std::string pattern(const std::string& text) {
  if (text.empty()) throw Error("the pattern is empty: give a name, or a glob such as 'blur*'");
  return text;
}

void parse_boundary(const std::string& text, Settings& settings) {
  constexpr std::string_view kScope = "scope:";
  if (text.starts_with(kScope)) {
    settings.boundary = Boundary::scope;
    settings.boundary_scope = pattern(text.substr(kScope.size()));
    return;
  }
  for (const Boundary boundary : {Boundary::automatic, Boundary::present, Boundary::wait, Boundary::submit}) {
    settings.boundary = boundary;
    if (name_of(boundary) == text) return;
  }
  throw Error(fmt::format("'{}' is no boundary: write auto, present, wait, submit or scope:PATTERN", text));
}

void parse_checks(const std::string& text, std::vector<std::string>& checks) {
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const std::string check = text.substr(start, end - start);
    if (check != "core" && check != "sync" && check != "gpu" && check != "best") {
      throw Error(fmt::format("'{}' is no check: list any of core, sync, gpu and best, with commas", check));
    }
    if (std::ranges::find(checks, check) == checks.end()) checks.push_back(check);
    start = end + 1;
  }
}

void parse_tag(const std::string& text, std::vector<Tag>& tags) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error(fmt::format("'{}' is no tag: write KEY=VALUE", text));
  const std::string key = text.substr(0, equals);
  if (std::ranges::find(tags, key, &Tag::key) != tags.end()) throw Error(fmt::format("'{}' is given twice", key));
  tags.push_back({key, text.substr(equals + 1)});
}

}  // namespace

uint64_t parse_size(const std::string& text, uint64_t smallest, uint64_t largest) {
  static const std::map<std::string, double> kUnits{{"", 1},         {"b", 1},        {"kb", 1e3},    {"mb", 1e6},
                                                    {"gb", 1e9},     {"k", 0x1p10},   {"m", 0x1p20},  {"g", 0x1p30},
                                                    {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  std::string unit(end + (*end == ' ' ? 1 : 0));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (error != std::errc{} || !kUnits.contains(unit)) {
    throw Error(fmt::format("'{}' is no size: write a number and a unit, such as 64MiB", text));
  }
  const double bytes = number * kUnits.at(unit);
  const bool in_range = bytes >= static_cast<double>(smallest) && bytes <= static_cast<double>(largest);
  if (!in_range) {
    throw Error(fmt::format("'{}' is out of range: give from {} bytes to {} GiB", text, smallest, largest >> 30));
  }
  return static_cast<uint64_t>(bytes);
}

std::vector<cli::Option> options(Settings& settings) {
  using Text = const std::string&;
  const auto selector = [&settings](SelectorKind kind) {
    return [&settings, kind](Text text) { settings.selectors.push_back({kind, pattern(text)}); };
  };
  const auto timing = [&settings](Text text) {
    for (const TimingMode mode : {TimingMode::automatic, TimingMode::clock, TimingMode::work, TimingMode::batch,
                                  TimingMode::submit, TimingMode::isolated}) {
      if (name_of(mode) == text) settings.timing = mode;
    }
  };
  // A dispatch's dumps may be 8 times the limit, each is held 6 times over, and details get half of the budget.
  const auto has_budget = std::make_shared<bool>(false);
  const auto make_room_for_dumps = [&settings, has_budget] {
    const uint64_t copied =
        (settings.dump.empty() ? 0 : settings.dump_limit * 8) + (settings.extract.empty() ? 0 : settings.extract_limit);
    if (!*has_budget) settings.budget = Settings{}.budget + copied * 6 * 2;
  };
  settings.timing = TimingMode::automatic;
  return {
      {"--scope", "PATTERN", "Time only work inside matching scopes.", selector(SelectorKind::scope), {}, false, true},
      {"--pipeline",
       "PATTERN",
       "Time only matching pipelines, by name or id.",
       selector(SelectorKind::pipeline),
       {},
       false,
       true},
      {"--timing",
       "MODE",
       "How work is timed. With clock, dispatches time themselves. With work, each work item gets a timestamp. The "
       "default, auto, is clock on the drivers where that is proven, and else work. The others give an interval to "
       "each batch between barriers, each submission, or each dispatch alone.",
       timing,
       {"auto", "clock", "work", "batch", "submit", "isolated"}},
      {"--sample", "N", "Instrument one frame in N.", &settings.sample},
      {"--frames", "RANGE", "Record only these frames: N, A..B, A.. or ..B.",
       [&](Text text) { settings.frames = parse_frame_range(text); }},
      {"--frame-boundary", "KIND", "What ends a frame: auto (the default), present, wait, submit or scope:PATTERN.",
       [&](Text text) { parse_boundary(text, settings); }},
      {"--statistics", "", "Count invocations and primitives of timed work. It inflates times.", &settings.statistics},
      {"--count", "", "Count what shaders execute. It inflates times.", &settings.count},
      {"--indirect", "", "Read back the arguments of indirect work.", &settings.indirect},
      {"--validate",
       "CHECKS",
       "Record the Khronos validation layer's messages: any of core,sync,gpu,best.",
       [&](Text text) { parse_checks(text, settings.validate); },
       {},
       false,
       true},
      {"--printf", "", "Record what shaders print.", &settings.printf},
      {"--dump",
       "PATTERN",
       "Keep the storage buffers and images of the first dispatch whose scope or pipeline matches.",
       [&settings, make_room_for_dumps](Text text) {
         settings.dump.push_back(pattern(text));
         make_room_for_dumps();
       },
       {},
       false,
       true},
      {"--dump-limit", "SIZE", "The largest buffer or image to keep (default 64MiB).",
       [&settings, make_room_for_dumps](Text text) {
         settings.dump_limit = parse_size(text, 1, kMaxDumpBytes);
         make_room_for_dumps();
       }},
      {"--extract",
       "PATTERN[#N]",
       "Keep all that wr-replay needs of the first dispatch whose scope or pipeline matches, or of the Nth from 0. The "
       "capture then holds the program's data.",
       [&settings, make_room_for_dumps](Text text) {
         pattern(ExtractPattern(text).pattern);
         settings.extract.push_back(text);
         make_room_for_dumps();
       },
       {},
       false,
       true},
      {"--extract-limit", "SIZE", "The most that one extract may hold (default 512MiB).",
       [&settings, make_room_for_dumps](Text text) {
         settings.extract_limit = parse_size(text, 1, kMaxDumpBytes);
         make_room_for_dumps();
       }},
      {"--breadcrumbs", "", "Mark each finished work item, to narrow down a hang or a lost device.",
       &settings.breadcrumbs},
      {"--no-driver-statistics", "",
       "Don't ask the driver for registers and spills, which may bypass its shader cache.",
       [&](Text) { settings.driver_statistics = false; }},
      {"--budget", "SIZE",
       "The layer's memory (default 256MiB, and more with --dump and --extract). What does not fit is dropped and "
       "counted.",
       [&settings, has_budget](Text text) {
         settings.budget = parse_size(text, kSmallestBudget, kLargestBudget);
         *has_budget = true;
       }},
      {"--tag",
       "KEY=VALUE",
       "Free metadata, such as a commit.",
       [&](Text text) { parse_tag(text, settings.tags); },
       {},
       false,
       true},
  };
}

void check(const Settings& settings) {
  const auto refuse = [](bool wrong, const char* why) {
    if (wrong) throw Error(why);
  };
  const bool whole = settings.timing == TimingMode::submit;
  const bool shared = whole || settings.timing == TimingMode::batch;
  refuse(settings.sample == 0, "--sample: give 1 or more");
  refuse(settings.frames.first >= kMaxFrames, "--frames: no capture has that many frames");
  refuse(settings.selectors.size() > kMaxPatterns || settings.dump.size() + settings.extract.size() > kMaxPatterns,
         "at most 64 selectors and 64 patterns of --dump and --extract are allowed: use a glob");
  refuse(whole && !settings.selectors.empty(),
         "--timing submit times whole submissions, so it can't leave out what --scope or --pipeline does not select: "
         "drop one of them");
  refuse(whole && settings.boundary == Boundary::scope,
         "--timing submit can't divide a submission at a scope: choose another --frame-boundary or --timing");
  refuse(settings.timing == TimingMode::clock && settings.validates(),
         "--validate and --printf must see the program's own shaders, and --timing clock rewrites them: drop --timing");
  refuse(
      settings.count && settings.validates(),
      "--validate and --printf must see the program's own shaders, and --count rewrites them: capture once with each");
  refuse(settings.count && settings.timing == TimingMode::clock,
         "--count and --timing clock each rewrite shaders in their own way: drop --timing");
  refuse(shared && (settings.statistics || settings.indirect || settings.breadcrumbs || settings.copies_resources()),
         "--statistics, --indirect, --dump, --extract and --breadcrumbs put commands between work items, which "
         "--timing batch and "
         "submit promise not to do: use --timing work");
}

}  // namespace wr::capture
