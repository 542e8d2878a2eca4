#pragma once

// What a replay or a search found, for its report.

#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/extracts.hpp"
#include "analysis/replay/invocation_trace.hpp"
#include "analysis/replay/output_check.hpp"
#include "analysis/replay/speedup.hpp"

namespace wr::analysis {

enum class VariantStatus { ok, wrong_output, invalid, crashed, timeout };

struct Setting {
  std::string name;
  std::string value;
};

/// The original or a variant, on one kernel.
struct Outcome {
  VariantStatus status = VariantStatus::ok;
  std::string message;  ///< Why it could not run, in the compiler's or the driver's words.
  std::optional<OutputCheck> output;
  bool has_expected_output = true;  ///< Without one, `output` only says whether it varies.
  std::optional<shader::Extent> groups;
  Measured<shader::Extent> local_size = Unavailable::not_applicable;
  std::vector<shader::SpecializationConstant> constants;
  trace::Pipeline statistics;  ///< Only its driver statistics are set.

  bool ran() const { return status == VariantStatus::ok || status == VariantStatus::wrong_output; }
};

struct KernelFacts {
  std::string path;
  std::string name;
  std::optional<uint64_t> work;  ///< This and what follows are of an extract.
  std::string pattern;
  bool indirect = false;
  std::optional<trace::Device> device;
  ProgramTime time;
  bool is_one_of_several = false;  ///< In its file.
};

struct ReplayConditions {
  trace::Device device;
  bool flushed = false;
  bool by_clock = false;
  std::string why_no_clock;
  Tolerance tolerance;
  std::vector<std::string> warnings;
};

struct ReplayResult {
  KernelFacts kernel;
  ReplayConditions conditions;
  Outcome original;
  std::optional<Outcome> variant;
  std::vector<Round> rounds;  ///< The variant's side is 0 unless it ran.
  /// With the caches the other way, taken only if the time is far from the program's.
  std::optional<double> other_cache_ns;
  std::optional<InvocationTrace> trace;
  std::vector<std::string> saved;
};

/// A replay is said to agree with its program within this share.
inline constexpr double kAgreement = 0.15;

struct TunedVariant {
  std::vector<Setting> constants;
  std::vector<Setting> macros;
  Outcome outcome;  ///< On the first kernel, or on the one where it failed.
  size_t kernel = 0;
  std::vector<Round> rounds;  ///< Summed over the kernels.
  bool dropped_early = false;
};

struct TuneResult {
  std::vector<KernelFacts> kernels;
  std::vector<Outcome> originals;
  ReplayConditions conditions;
  std::vector<TunedVariant> variants;  ///< The winner first, then the other correct ones by time, then the rest.
  uint64_t not_tried = 0;
  uint64_t excluded = 0;  ///< By --where.
  double seconds = 0;
  std::string command;  ///< That replays the winner.
};

}  // namespace wr::analysis
