#include "layer/worker/intervals.hpp"

#include <cmath>

#include "layer/events/results.hpp"

namespace wr::layer {
namespace {

/// One work item's times. A dispatch that ran no invocation has read no clock.
struct Readings {
  std::optional<uint64_t> begin;
  std::optional<uint64_t> end;
  bool begin_may_be_early = false;
  bool end_may_be_early = false;
  std::optional<TickRange> span;
  bool wrapped = false;
};

Readings read(const TimedWork& work, std::span<const uint64_t> words, Ticks ticks) {
  const auto at = [words](TimePoint point) {
    return point.is_clock && words[point.word] == 0 ? std::nullopt : std::optional(words[point.word]);
  };
  Readings found{at(work.begin), at(work.end), work.begin.is_clock, work.end.is_clock};
  if (work.span_word == 0 || (words[work.span_word] == 0 && words[work.span_word + 1] == 0)) return found;
  found.span = {words[work.span_word], words[work.span_word + 1]};
  if (!found.begin) found.begin = found.span->begin;
  if (work.end.is_clock) return found;

  // A narrow clock has only the low word of the timestamps around it.
  const uint64_t before = *found.begin;
  found.wrapped = ticks.from_to(before, *found.end) >= INT32_MAX;
  if (found.wrapped) {
    found.span.reset();
    return found;
  }
  const auto widen = [before](uint64_t low) {
    return before + static_cast<uint64_t>(int64_t{static_cast<int32_t>(low - before)});
  };
  found.span = {widen(found.span->begin), widen(found.span->end)};
  if (ticks.from_to(before, found.span->begin) < 0) found.begin = found.span->begin;
  found.end = found.span->end;
  found.begin_may_be_early = found.end_may_be_early = true;
  return found;
}

/// Dispatches may begin before the last submission's have ended, and that time is already counted. The result's end is
/// where the first interval may begin.
std::optional<TickRange> origin_of(std::span<const TimedWork> work, std::span<const uint64_t> words, Ticks ticks,
                                   double period_ns, const std::optional<TickRange>& earlier) {
  // Work that began longer than this before all that it overlaps shows a clock that has stepped back.
  constexpr double kMostHeadStartNs = 1e6;
  for (const TimedWork& item : work) {
    const Readings readings = read(item, words, ticks);
    const std::optional<uint64_t> first = readings.begin ? readings.begin : readings.end;
    if (!first) continue;
    const bool overlaps = earlier && readings.begin_may_be_early && ticks.from_to(earlier->end, *first) < 0 &&
                          static_cast<double>(ticks.from_to(earlier->begin, *first)) * period_ns > -kMostHeadStartNs;
    return overlaps ? *earlier : TickRange{*first, *first};
  }
  return std::nullopt;
}

}  // namespace

bool find_intervals(std::span<const TimedWork> work, std::span<const uint64_t> words, Ticks ticks, double period_ns,
                    const std::optional<TickRange>& earlier, Intervals& found) {
  // Timestamps can land a little out of order, but a larger step back means that the clock can't be trusted.
  constexpr double kMostDisorderNs = 500;
  const auto is_plausible = [period_ns](int64_t count, bool may_be_negative) {
    const double ns = static_cast<double>(count) * period_ns;
    return std::abs(ns) < static_cast<double>(trace::kMaxIntervalNs) && (may_be_negative || ns >= -kMostDisorderNs);
  };
  const auto at_least_0 = [](int64_t count) { return static_cast<uint64_t>(std::max<int64_t>(count, 0)); };
  found.list.clear();
  found.wrapped = 0;
  const std::optional<TickRange> origin = origin_of(work, words, ticks, period_ns, earlier);
  uint64_t now = origin ? origin->end : 0;
  found.origin = now;
  for (const TimedWork& item : work) {
    if (words[item.begin.word] == Results::kUnwritten || words[item.end.word] == Results::kUnwritten) return false;
    if (item.span_word != 0 && (words[item.span_word] == 0) != (words[item.span_word + 1] == 0)) return false;
    const Readings readings = read(item, words, ticks);
    const int64_t gap = ticks.from_to(now, readings.begin.value_or(now));
    const uint64_t begin = now + at_least_0(gap);
    const int64_t length = ticks.from_to(begin, readings.end.value_or(begin));
    if (!is_plausible(gap, readings.begin_may_be_early) || !is_plausible(length, readings.end_may_be_early))
      return false;

    trace::Interval& interval = found.list.emplace_back(trace::Interval{at_least_0(gap), at_least_0(length)});
    now = begin + interval.length;
    found.wrapped += readings.wrapped ? 1 : 0;
    if (item.span_word == 0 || readings.wrapped) continue;
    const TickRange span = readings.span.value_or(TickRange{now, now});
    interval.span_offset = ticks.from_to(begin, span.begin);
    interval.span = at_least_0(ticks.from_to(span.begin, span.end));
    if (!is_plausible(interval.span_offset, true) || !is_plausible(ticks.from_to(span.begin, span.end), false))
      return false;
  }
  found.ticks = origin ? std::optional(TickRange{origin->begin, now}) : std::nullopt;
  return true;
}

}  // namespace wr::layer
