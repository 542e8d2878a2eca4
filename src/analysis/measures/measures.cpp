// The one table of measures.

#include <fmt/core.h>
#include <algorithm>
#include <iterator>
#include <set>

#include "analysis/measures/counts.hpp"
#include "analysis/measures/host_measures.hpp"
#include "analysis/measures/measure.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

constexpr std::array kMeasures{
    MeasureKind{"instructions", "Instructions", Quantity::count, make_counts_source, true, true},
    MeasureKind{"traffic", "Bytes moved", Quantity::bytes, make_counts_source, true, true},
    MeasureKind{"wall", "Frames' wall time", Quantity::duration, make_wall_source},
    MeasureKind{"memory", "Peak memory", Quantity::bytes, make_memory_source, false},
    MeasureKind{"compile", "Compile time", Quantity::duration, make_compile_source, false},
};

}  // namespace

std::string_view name_of(Quantity quantity) {
  return std::array{"count", "bytes", "duration"}[static_cast<size_t>(quantity)];
}

std::span<const MeasureKind> measure_kinds() { return kMeasures; }

const MeasureKind* find_measure(std::string_view name) {
  const auto* const found = std::ranges::find(kMeasures, name, &MeasureKind::name);
  return found == kMeasures.end() ? nullptr : found;
}

std::vector<std::string> parse_measures(std::string_view text) {
  std::vector<std::string> names;
  for (size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    const std::string_view name = text.substr(start, end - start);
    if (name != kGpuMeasure && find_measure(name) == nullptr) {
      std::string known(kGpuMeasure);
      for (const MeasureKind& kind : kMeasures) known.append(", ").append(kind.name);
      throw Error(fmt::format("'{}' is no measure: give one or more of {}, joined by commas", name, known));
    }
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names;
}

MeasureReader::MeasureReader(const Selection& selection, const std::optional<std::vector<std::string>>& wanted,
                             bool counted_runs) {
  std::set<decltype(MeasureKind::make_source)> made{nullptr};
  for (const MeasureKind& kind : kMeasures) {
    const bool is_wanted =
        (!wanted || std::ranges::count(*wanted, kind.name) > 0) && (counted_runs || !kind.is_counted);
    if (is_wanted && made.insert(kind.make_source).second) sources_.push_back(kind.make_source(selection));
  }
}

void MeasureReader::add_run(const trace::Capture& capture) {
  for (const auto& source : sources_) source->add_run(capture);
}

std::vector<MeasureValues> MeasureReader::finish() {
  std::vector<MeasureValues> all;
  for (const auto& source : sources_) std::ranges::move(source->finish(), std::back_inserter(all));
  return all;
}

}  // namespace wr::analysis
