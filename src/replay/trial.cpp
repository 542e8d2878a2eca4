#include "replay/trial.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <chrono>
#include <utility>

namespace wr::replay {
namespace {

using analysis::Outcome;
using analysis::OutputCheck;
using analysis::OutputMatch;
using analysis::VariantStatus;

/// A race shows in few runs only by luck, so a variant is checked again after it has been timed.
constexpr int kCheckedRuns = 3;

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void keep_worse(OutputCheck& worst, OutputCheck other) {
  other.varies = worst.varies;
  if (other.match > worst.match) worst = std::move(other);
}

void set_output(Outcome& outcome, OutputCheck output) {
  if (output.match == OutputMatch::differs) outcome.status = VariantStatus::wrong_output;
  outcome.output = std::move(output);
}

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Outcome describe_launch(const Launch& launch) {
  return {.groups = launch.groups,
          .local_size = launch.local_size,
          .constants = launch.program().declarations.specialization()};
}

void set_failure(Outcome& outcome, const LaunchFailure& failure) {
  outcome.status = failure.status;
  outcome.message = failure.what();
  outcome.output.reset();
}

Trial::Trial(const Kernel& kernel, const TrialOptions& options)
    : original(describe_launch(kernel.original)),
      conditions{.flushed = options.flushed, .by_clock = true, .tolerance = options.tolerance},
      kernel_(kernel),
      process_(kernel, options.executor) {
  constexpr double kLeastTimeoutSeconds = 20;
  constexpr double kNewKernelSeconds = 60;
  constexpr double kTimeoutFactor = 20;
  const double started = seconds_now();
  // An extract's own shader is known to end.
  if (!kernel.facts.work) process_.timeout_seconds = options.timeout_seconds.value_or(kNewKernelSeconds);
  try {
    load(kOriginal, kernel.original, original);
    check_original();
  } catch (const LaunchFailure& failure) {
    if (failure.status == VariantStatus::invalid)
      throw Error(fmt::format("{} can't run here: {}", kernel.facts.name, failure.what()));
    set_failure(original, failure);
  }
  conditions.device = process_.device;
  conditions.warnings.insert(conditions.warnings.end(), process_.warnings.begin(), process_.warnings.end());
  if (options.executor.timing == Timing::clock && !conditions.by_clock)
    throw Error("--timing clock can't be used, since " + conditions.why_no_clock);
  process_.timeout_seconds =
      options.timeout_seconds.value_or(std::max(kLeastTimeoutSeconds, kTimeoutFactor * (seconds_now() - started)));
}

void Trial::load(uint32_t id, const Launch& launch, Outcome& outcome) {
  Loaded loaded = process_.load(id, launch);
  is_warm_ = false;
  outcome.statistics = std::move(loaded.statistics);
  if (id != kOriginal || loaded.why_no_clock.empty()) return;
  conditions.by_clock = false;
  conditions.why_no_clock = std::move(loaded.why_no_clock);
}

Trial::Snapshot Trial::snapshot() const {
  const std::vector<std::string_view> regions = process_.outputs();
  Snapshot copy(regions.size());
  for (const analysis::OutputView& view : kernel_.outputs) {
    if (copy[view.region].empty()) copy[view.region] = regions[view.region];
  }
  return copy;
}

OutputCheck Trial::compare(std::span<const analysis::OutputView> views, const Snapshot& expected) const {
  const std::vector<std::string_view> wanted(expected.begin(), expected.end());
  return analysis::compare_outputs(views, wanted, process_.outputs(), conditions.tolerance);
}

void Trial::check_original() {
  std::vector<std::string_view> expected;
  expected.reserve(kernel_.before.size());
  for (size_t region = 0; region < kernel_.before.size(); ++region) expected.push_back(kernel_.expected_bytes(region));
  OutputCheck worst;
  for (int run = 0; run < kCheckedRuns; ++run) {
    process_.run(kOriginal);
    if (run == 0) reference_ = snapshot();
    OutputCheck against_itself = compare(kernel_.outputs, reference_);
    const bool varies = against_itself.match != OutputMatch::exact;
    worst.varies |= varies;
    if (run == 0 || varies)
      keep_worse(worst,
                 analysis::compare_outputs(kernel_.expected, expected, process_.outputs(), conditions.tolerance));
    keep_worse(worst, std::move(against_itself));
  }
  // An extract's own shader is what the program runs, right or wrong.
  if (!kernel_.facts.work) worst.overruns = own_overruns(kOriginal);
  if (!worst.overruns.empty()) worst.match = OutputMatch::differs;
  original.has_expected_output = !kernel_.expected.empty() || kernel_.facts.work || !worst.overruns.empty();
  set_output(original, std::move(worst));
}

std::string Trial::altered_start(uint32_t region) const {
  std::string start = kernel_.before[region];
  for (const AlteredRange& range : std::span(kernel_.altered).first(altered_ranges_)) {
    if (range.region == region) range.alter(kernel_.before[region], start.data());
  }
  return start;
}

/// Whether the last run left each byte either alone, or as it is after a run on the captured contents.
bool Trial::ignores_altered_contents() const {
  const std::vector<std::string_view> regions = process_.outputs();
  return std::ranges::all_of(kernel_.outputs, [&](const analysis::OutputView& view) {
    const std::string_view found = regions[view.region];
    if (found == reference_[view.region]) return true;
    const std::string start = altered_start(view.region);
    for (uint64_t at = view.offset; at < view.offset + view.size; ++at) {
      if (found[at] != reference_[view.region][at] && found[at] != start[at]) return false;
    }
    return true;
  });
}

/// A program often computes the same output in every frame, and then a variant that stores nothing leaves it right.
/// A variant may rely on what the original needs of its inputs, so only contents that the original ignores are altered.
void Trial::run_altered_original() {
  const auto never_read = static_cast<uint32_t>(std::ranges::count(kernel_.altered, false, &AlteredRange::is_read));
  altered_ranges_ = static_cast<uint32_t>(kernel_.altered.size());
  if (altered_ranges_ > never_read) {
    try {
      process_.run(kOriginal, altered_ranges_);
      if (!ignores_altered_contents()) altered_ranges_ = never_read;
    } catch (const LaunchFailure&) {
      altered_ranges_ = never_read;
    }
  }
  if (altered_ranges_ > 0) process_.run(kOriginal, altered_ranges_);
  altered_reference_ = altered_ranges_ > 0 ? snapshot() : Snapshot();
  warn_of_unproven_outputs();
}

void Trial::warn_of_unproven_outputs() {
  constexpr size_t kMostNamed = 4;
  const auto altered = std::span(kernel_.altered).first(altered_ranges_);
  std::vector<std::string> slots;
  for (const analysis::OutputView& view : kernel_.outputs) {
    const auto part = [&view](std::string_view region) { return region.substr(view.offset, view.size); };
    const auto covers = [&view](const AlteredRange& range) {
      return range.region == view.region && range.offset == view.offset;
    };
    if (view.written && view.set != trace::Dump::kByAddress && slots.size() < kMostNamed &&
        std::ranges::none_of(altered, covers) && part(reference_[view.region]) == part(kernel_.before[view.region]))
      slots.push_back(view.slot());
  }
  const auto shows_a_write = [&](const analysis::OutputView& view) {
    return reference_[view.region] != kernel_.before[view.region] ||
           (!altered.empty() && altered_reference_.value()[view.region] != altered_start(view.region));
  };
  const char* const cure = kernel_.facts.work ? ": extract another dispatch with PATTERN#N" : "";
  if (std::ranges::none_of(kernel_.outputs, shows_a_write)) {
    conditions.warnings.push_back(
        fmt::format("{} changes nothing, so a variant that does nothing would pass{}", kernel_.facts.name, cure));
  } else if (!slots.empty()) {
    conditions.warnings.push_back(
        fmt::format("{} leaves {} as it was, so a variant that does not write there would pass{}", kernel_.facts.name,
                    fmt::join(slots, ", "), cure));
  }
}

std::vector<std::string> Trial::own_overruns(uint32_t id) {
  const std::vector<uint32_t> regions = process_.find_overruns(id);
  if (regions.empty()) return {};
  const std::vector<uint32_t> excused = id != kOriginal ? process_.find_overruns(kOriginal) : std::vector<uint32_t>();
  std::vector<std::string> slots;
  for (const uint32_t region : regions) {
    const auto view = std::ranges::find(kernel_.outputs, region, &analysis::OutputView::region);
    if (view != kernel_.outputs.end() && std::ranges::count(excused, region) == 0) slots.push_back(view->slot());
  }
  return slots;
}

Outcome Trial::check(uint32_t id, const Launch& launch) {
  Outcome outcome = describe_launch(launch);
  if (!altered_reference_) run_altered_original();
  const Snapshot& altered = altered_reference_.value();
  try {
    load(id, launch, outcome);
    OutputCheck worst;
    if (!altered.empty()) process_.run(id, altered_ranges_);
    OutputCheck inverted = altered.empty() ? OutputCheck{} : compare(kernel_.outputs, altered);
    inverted.with_inverted_outputs = true;
    Snapshot first;
    for (int run = 0; run < kCheckedRuns - 1; ++run) {
      process_.run(id);
      if (run == 0) first = snapshot();
      const bool varies = compare(kernel_.outputs, first).match != OutputMatch::exact;
      worst.varies |= varies;
      if (run == 0 || varies) keep_worse(worst, compare(kernel_.outputs, reference_));
    }
    keep_worse(worst, std::move(inverted));
    worst.overruns = own_overruns(id);
    if (!worst.overruns.empty()) worst.match = OutputMatch::differs;
    set_output(outcome, std::move(worst));
  } catch (const LaunchFailure& failure) {
    set_failure(outcome, failure);
  }
  return outcome;
}

void Trial::release(uint32_t id, bool was_wrong) {
  try {
    process_.unload(id);
    if (!was_wrong || original.output.value().varies) return;
    // A write out of bounds may have reached the inputs, and would then make every later variant wrong.
    process_.run(kOriginal);
    if (compare(kernel_.outputs, reference_).match != OutputMatch::exact) process_.stop();
  } catch (const LaunchFailure&) {
    process_.stop();
  }
}

/// A short kernel runs several times, of which the first only wakes the device up.
RunTimes Trial::time_one(uint32_t id, bool flushed) {
  constexpr double kRoundNs = 2e6;
  const double most_runs = flushed ? 3 : 12;
  const double last = last_interval_ns_.try_emplace(id, kRoundNs).first->second;
  const auto runs = static_cast<uint32_t>(std::clamp(kRoundNs / (last + 1), 1.0, most_runs));
  RunTimes times = process_.time(id, runs, flushed);
  last_interval_ns_[id] = middle_of(times.intervals);
  for (std::vector<double>* values : {&times.intervals, &times.spans}) {
    if (values->size() > 1) values->erase(values->begin());
  }
  return times;
}

/// A GPU raises its clocks only once it has been busy for a while, and lowers them while a variant compiles.
void Trial::warm_up(bool flushed) {
  constexpr double kWarmUpSeconds = 0.2;
  constexpr double kNearlyWarm = 1.1;
  const double until = seconds_now() + (conditions.device.type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : kWarmUpSeconds);
  if (warm_ns_ > 0 && seconds_now() >= until) return;
  double ns = 0;
  do {
    ns = middle_of(time_one(kOriginal, flushed).intervals);
  } while (seconds_now() < until && ns > kNearlyWarm * warm_ns_);
  if (warm_ns_ == 0) warm_ns_ = ns;
}

analysis::Round Trial::time(uint32_t id, bool flushed) {
  if (!std::exchange(is_warm_, true)) warm_up(flushed);
  const bool variant_first = id != kOriginal && (variant_goes_first_ = !variant_goes_first_);
  RunTimes variant = variant_first ? time_one(id, flushed) : RunTimes{{0}, {0}};
  const RunTimes first = time_one(kOriginal, flushed);
  if (id != kOriginal && !variant_first) variant = time_one(id, flushed);
  if (conditions.by_clock && (first.spans.empty() || variant.spans.empty())) {
    conditions.by_clock = false;
    conditions.why_no_clock = "a launch could not time itself";
  }
  const auto side = conditions.by_clock ? &RunTimes::spans : &RunTimes::intervals;
  return {middle_of(first.*side), middle_of(variant.*side)};
}

analysis::InvocationTrace Trial::trace(const Launch& launch, const shader::Extent& invocation, size_t most_steps) {
  constexpr uint32_t kTraced = UINT32_MAX;
  constexpr size_t kEventsPerStep = 64;
  constexpr size_t kMostEvents = size_t{1} << 21;
  for (size_t axis = 0; axis < invocation.size(); ++axis) {
    const uint64_t first = uint64_t{kernel_.extract.base[axis]} * launch.local_size[axis];
    const uint64_t count = uint64_t{launch.groups[axis]} * launch.local_size[axis];
    if (invocation[axis] >= first && invocation[axis] - first < count) continue;
    throw Error(fmt::format("--trace-invocation: along {} the launch has {} invocations, which count from {}",
                            "xyz"[axis], count, first));
  }
  const auto events =
      static_cast<uint32_t>(std::min(std::min(most_steps + 1, kMostEvents) * kEventsPerStep, kMostEvents));
  const auto traced =
      spirv::add_trace(shader::words_of(launch.spirv), launch.stage.entry_point, {invocation, launch.free_set, events});
  if (const auto* refusal = std::get_if<spirv::Refusal>(&traced))
    throw Error("--trace-invocation can't rewrite the shader, since " + std::string(describe(*refusal)));
  const auto& [words, sites] = std::get<spirv::TracedModule>(traced);
  Launch changed = launch;
  changed.spirv.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
  process_.load(kTraced, changed, (size_t{events} + 1) * spirv::kTraceEventWords * sizeof(uint32_t));
  analysis::InvocationTrace result =
      analysis::read_invocation_trace(launch.program(), sites, process_.run(kTraced), most_steps);
  result.invocation = invocation;
  return result;
}

}  // namespace wr::replay
