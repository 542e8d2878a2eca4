#pragma once

// What a gate can judge beside GPU time. A measure is a total and a list of named rows, each with one number for each
// run. Its source supplies those; baselines, statistics and reports are the same for all.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/range/range.hpp"

namespace wr::analysis {

/// The default measure. It has frames, spans and batches, and so a comparison of its own.
inline constexpr std::string_view kGpuMeasure = "gpu";

/// One source line's part of a row.
struct MeasureLine {
  std::string file;
  uint32_t line = 0;
  std::string text;    ///< Empty if the module does not hold its source.
  uint64_t value = 0;  ///< Summed over all runs.
};

struct MeasureRow {
  std::string name;
  std::vector<uint64_t> runs;  ///< One for each run, up to INT64_MAX, and 0 for a run without the row.
  std::string missing;         ///< Why some of it was not measured, as a reason's name. `runs` then hold the rest.

  // A row of work pairs as its Group does. Other rows leave these alone, and pair by name.
  GroupKind kind = GroupKind::group;
  std::string id;
  std::string selection;
  bool unnamed = false;
  Place place;
  std::vector<std::string> codes;  ///< The keys of its Codes, and its commands that have no pipeline.
  std::string constants;           ///< Code::constants, if it has just one Code.
  std::vector<MeasureLine> lines;  ///< By file and line.
};

struct MeasureValues {
  std::string name;
  std::vector<uint64_t> frames;  ///< How many were selected in each run.
  /// False if another run should give the very same numbers, so that one run decides unless several disagree.
  bool may_vary = true;
  MeasureRow total{.name = "total", .kind = GroupKind::total};
  std::vector<MeasureRow> rows;
};

/// Reads the runs of one program, one capture at a time.
class MeasureSource {
 public:
  virtual ~MeasureSource() = default;
  virtual void add_run(const trace::Capture& capture) = 0;
  /// Once, after at least one run. It may give several measures, or none if the captures lack them.
  virtual std::vector<MeasureValues> finish() = 0;
};

enum class Quantity { count, bytes, duration };
std::string_view name_of(Quantity quantity);

struct MeasureKind {
  std::string_view name;   ///< As --measure takes it.
  std::string_view title;  ///< As in "Wall time per frame".
  Quantity quantity = Quantity::count;
  /// Measures with the same function share one source.
  std::unique_ptr<MeasureSource> (*make_source)(const Selection&) = nullptr;
  bool adds_up = true;  ///< It is a sum over frames, so --per applies. A peak is not.
  /// It needs --count, and is the same whatever the device and the other instrumentation. Other measures are taken
  /// from runs without --count, and need the same conditions on both sides.
  bool is_counted = false;
};

std::span<const MeasureKind> measure_kinds();
/// Null for `gpu`, and for a name that this release does not know.
const MeasureKind* find_measure(std::string_view name);
/// Reads `M[,M...]` into a list without repeats. Throws Error for an unknown name.
std::vector<std::string> parse_measures(std::string_view text);

/// The sources of some measures together.
class MeasureReader {
 public:
  /// Without `wanted`, all that the captures have.
  MeasureReader(const Selection& selection, const std::optional<std::vector<std::string>>& wanted, bool counted_runs);

  void add_run(const trace::Capture& capture);
  std::vector<MeasureValues> finish();

 private:
  std::vector<std::unique_ptr<MeasureSource>> sources_;
};

}  // namespace wr::analysis
