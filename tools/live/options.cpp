#include "live/options.hpp"

#include <fmt/core.h>
#include <map>

#include "capture/options.hpp"
#include "range/options.hpp"
#include "trace/control_file.hpp"
#include "trace/error.hpp"

namespace wr::live {
namespace {

constexpr uint64_t kDefaultRingNs = 10'000'000'000;

uint64_t parse_duration_ns(const std::string& text) { return static_cast<uint64_t>(range::parse_time(text)); }

void parse_ring_length(const std::string& text, trace::RingLimits& ring) {
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos) {
    ring.frames = cli::parse_count(text);
  } else {
    ring.ns = parse_duration_ns(text);
  }
  if (!ring.is_on() || ring.frames > trace::Order::kMostFrames)
    throw Error(fmt::format("'{}' is out of range: give a time such as 10s, or a number of frames such as 600", text));
}

void parse_condition(std::string text, Options& options) {
  using Clock = SlowFrameRule::Clock;
  static const std::map<std::string, Clock> kClocks{
      {"frame", Clock::either}, {"host", Clock::host}, {"gpu", Clock::gpu}};
  std::erase(text, ' ');
  if (text == "exit") return void(options.saves_at_exit = true);
  const size_t sign = text.find('>');
  const auto clock = kClocks.find(text.substr(0, sign));
  if (sign == std::string::npos || clock == kClocks.end()) {
    throw Error(
        fmt::format("'{}' is no condition: write 'frame>50ms', 'gpu>50ms' or 'host>50ms', in quotes, or exit", text));
  }
  options.slow_frames.push_back({clock->second, parse_duration_ns(text.substr(sign + 1))});
}

}  // namespace

std::vector<cli::Option> options(Options& options) {
  using Text = const std::string&;
  return {
      {"--paused", "", "Start with recording off, until 'wr-control start'.", &options.paused},
      {"--keep-last", "LENGTH",
       "Hold only the newest part: a time such as 10s, or a number of frames. It is written on 'wr-control save', or "
       "when the program crashes, fails, is killed or loses its device.",
       [&options](Text text) { parse_ring_length(text, options.ring); }},
      {"--keep-size", "SIZE", "The most that this part may take on disk (default 1GiB).",
       [&options](Text text) {
         options.ring.bytes = capture::parse_size(text, uint64_t{1} << 20, uint64_t{1} << 40);
         options.needs_ring = "--keep-size";
       }},
      {.names = "--save-when",
       .value = "CONDITION",
       .help = "Save that part around a slow frame, as in 'frame>50ms', 'gpu>50ms' or 'host>50ms', or at any exit. It "
               "implies --keep-last 10s.",
       .target = [&options](Text text) { parse_condition(text, options); },
       .repeatable = true},
      {"--save-gap", "TIME",
       "After saving a slow frame, pass over others for this long, unless they are twice as slow "
       "(default 5s).",
       [&options](Text text) {
         options.save_gap_ns = parse_duration_ns(text);
         options.needs_rule = "--save-gap";
       }},
      {"--max-saves", "N", "The most files that slow frames may write (default 10).",
       [&options](Text text) {
         options.most_saves = cli::parse_count(text);
         if (options.most_saves == 0) throw Error("give 1 or more");
         options.needs_rule = "--max-saves";
       }},
  };
}

void complete(Options& options) {
  if (!options.ring.is_on() && (options.saves_at_exit || !options.slow_frames.empty()))
    options.ring.ns = kDefaultRingNs;
  if (!options.ring.is_on() && !options.needs_ring.empty()) throw Error(options.needs_ring + " needs --keep-last");
  if (options.slow_frames.empty() && !options.needs_rule.empty())
    throw Error(options.needs_rule + " needs a --save-when for slow frames, such as 'frame>50ms'");
}

}  // namespace wr::live
