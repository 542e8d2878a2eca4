#pragma once

// Checks and times a kernel's original and its variants, side by side on one device.

#include "replay/executor_process.hpp"

namespace wr::replay {

struct TrialOptions {
  ExecutorOptions executor;
  analysis::Tolerance tolerance;
  bool flushed = false;
  std::optional<double> timeout_seconds;  ///< By default a variant gets many times what the original took.
};

class Trial {
 public:
  static constexpr uint32_t kOriginal = 0;

  /// Runs the original, and checks it against the kernel's expected output. Throws Error if the device can't take it.
  Trial(const Kernel& kernel, const TrialOptions& options);

  /// Runs a variant several times, and checks each output against the original's on this device. `id` is above 0.
  analysis::Outcome check(uint32_t id, const Launch& launch);
  /// One round of the original and a checked variant, or of the original alone. Throws LaunchFailure.
  analysis::Round time(uint32_t id, bool flushed);
  void release(uint32_t id, bool was_wrong);
  /// Throws Error if the shader can't be traced, or the launch has no such invocation.
  analysis::InvocationTrace trace(const Launch& launch, const shader::Extent& invocation, size_t most_steps);

  /// Of the last run of the last check, by region.
  std::vector<std::string_view> outputs() const { return process_.outputs(); }
  double timeout_seconds() const { return process_.timeout_seconds; }

  analysis::Outcome original;
  /// `by_clock` turns false for good once any launch gives no span.
  analysis::ReplayConditions conditions;

 private:
  using Snapshot = std::vector<std::string>;

  void load(uint32_t id, const Launch& launch, analysis::Outcome& outcome);
  void check_original();
  void run_altered_original();
  std::string altered_start(uint32_t region) const;
  bool ignores_altered_contents() const;
  void warn_of_unproven_outputs();
  std::vector<std::string> own_overruns(uint32_t id);
  analysis::OutputCheck compare(std::span<const analysis::OutputView> views, const Snapshot& expected) const;
  Snapshot snapshot() const;
  RunTimes time_one(uint32_t id, bool flushed);
  void warm_up(bool flushed);

  const Kernel& kernel_;
  ExecutorProcess process_;
  Snapshot reference_;
  std::optional<Snapshot> altered_reference_;  // Once a variant has needed it. Empty if there is none.
  uint32_t altered_ranges_ = 0;
  std::map<uint32_t, double> last_interval_ns_;
  bool is_warm_ = false;
  double warm_ns_ = 0;  ///< The original's time after the first warm-up.
  bool variant_goes_first_ = false;
};

/// An outcome with what the launch says of itself.
analysis::Outcome describe_launch(const Launch& launch);
void set_failure(analysis::Outcome& outcome, const LaunchFailure& failure);
double seconds_now();

}  // namespace wr::replay
