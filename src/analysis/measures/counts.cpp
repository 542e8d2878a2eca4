#include "analysis/measures/counts.hpp"

#include <algorithm>
#include <set>

#include "analysis/counts/counts_reader.hpp"
#include "analysis/range/grouping.hpp"
#include "analysis/unicode.hpp"

namespace wr::analysis {
namespace {

enum CountMeasure : size_t { kInstructions, kTraffic, kCountMeasures };

/// Each takes memory for every block of its shader. Past it, further rows go without their lines.
constexpr size_t kMaxStagesWithLines = 20'000;
constexpr uint32_t kDeviceOnProcessor = 4;  // VK_PHYSICAL_DEVICE_TYPE_CPU

/// One measure of one group.
struct CountSums {
  bool has_work = false;
  std::vector<uint64_t> runs;
  Unavailable missing = Unavailable::none;
  std::map<std::pair<std::string, uint32_t>, MeasureLine> lines;

  void miss(Unavailable why) {
    if (missing == Unavailable::none) missing = why;
  }

  void add(size_t run, const Measured<uint64_t>& value) {
    has_work = true;
    runs.resize(run + 1);
    const auto* known = std::get_if<uint64_t>(&value);
    if (known == nullptr) return miss(std::get<Unavailable>(value));
    if (*known > INT64_MAX - runs[run]) return miss(Unavailable::too_large);
    runs[run] += *known;
  }

  void add_line(const shader::CodeLine& code, const Measured<uint64_t>& value) {
    const auto* known = std::get_if<uint64_t>(&value);
    if (code.line == 0 || known == nullptr || *known == 0) return;
    MeasureLine& line = lines[{code.file, code.line}];
    // Baselines are committed, so they name no folder.
    line = {valid_utf8(code.file.substr(code.file.find_last_of("/\\") + 1)), code.line, valid_utf8(code.trimmed_text()),
            line.value + std::min(*known, INT64_MAX - line.value)};
  }
};

struct CountedGroup {
  std::array<CountSums, kCountMeasures> sums;
  std::set<uint32_t> launches;
};

class CountsSource : public MeasureSource, FrameVisitor {
 public:
  explicit CountsSource(const Selection& selection)
      : frames_(selection.frames.value_or(FrameSelection{})), grouping_(selection) {}

  void add_run(const trace::Capture& capture) override {
    capture_ = &capture;
    reader_.emplace(capture);
    frame_counts_.push_back(0);
    grouping_.begin_run(capture);
    walk_frames(capture, frames_.resolve(capture), *this);
    grouping_.end_run();
    for (const trace::Device* device : capture.used_devices()) {
      if (!device->untracked_extensions.empty()) miss_everywhere(Unavailable::untracked);
    }
    for (const auto& [key, stage] : stages_) add_lines(groups_[std::get<0>(key)], stage);
    stages_.clear();
    reader_.reset();
  }

  std::vector<MeasureValues> finish() override {
    return {values_of("instructions", kInstructions), values_of("traffic", kTraffic)};
  }

 private:
  struct Route {
    std::vector<GroupIndex> groups;  ///< The total first, and the innermost last.
    uint32_t launch = 0;
  };

  bool wants_busy_time() const override { return false; }

  const trace::WorkBlock& prepare(const trace::WorkBlock& block) override { return grouping_.prepare(block); }

  void begin_block(const trace::WorkBlock& block) override {
    block_ = &block;
    grouping_.begin_block(block);
    routes_.assign(block.sites.size(), std::nullopt);
  }

  void part(const trace::BlockPart& part) override {
    for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) add_item(item, part);
  }

  void frame(const Frame& frame) override {
    ++frame_counts_.back();
    if (frame.lost_work) miss_everywhere(Unavailable::budget);
  }

  void lost_frames(const FrameRange& frames) override {
    frame_counts_.back() += frames.last - frames.first + 1;
    miss_everywhere(Unavailable::budget);
  }

  /// Work that is not listed could be any group's.
  void miss_everywhere(Unavailable why) {
    if (unlisted_ == Unavailable::none) unlisted_ = why;
  }

  const Route& route_of(size_t item) {
    std::optional<Route>& route = routes_[block_->site_of[item]];
    if (route) return *route;
    Membership membership = grouping_.membership(block_->site(item));
    if (membership.variant != trace::kNone) membership.rows.back() = membership.variant;
    return route.emplace(Route{std::move(membership.rows), grouping_.launch_of(block_->site(item))});
  }

  void add_item(size_t item, const trace::BlockPart& part) {
    const trace::Site& site = block_->site(item);
    if (site.kind != trace::WorkKind::transfer && !is_countable(site.kind)) return;
    if (block_->strings[site.command] == "vkCmdClearAttachments") return;  // Attachments are no part of traffic.
    const Route& route = route_of(item);
    if (route.groups.empty()) return;
    const ExecutedWork work = reader_->read(*block_, item);
    const size_t run = frame_counts_.size() - 1;
    for (const GroupIndex index : route.groups) {
      CountedGroup& group = groups_[index];
      if (index != kTotal) group.launches.insert(route.launch);
      if (site.kind == trace::WorkKind::transfer) {
        group.sums[kTraffic].add(run, transfer_bytes(site));
        continue;
      }
      group.sums[kInstructions].add(run, work.executed.instructions);
      group.sums[kTraffic].add(run, work.executed.traffic());
      if (work.executed.reads_unsized || work.executed.writes_unsized)
        group.sums[kTraffic].miss(Unavailable::unknown_format);
      for (CountSums& sums : group.sums) sums.miss(work.missing);
    }
    // A GPU shades a vertex, and tests a fragment early, more or less often from one run to the next.
    const trace::Device& device = capture_->devices()[capture_->queues()[part.queue].device];
    may_vary_ |= site.kind == trace::WorkKind::draw && device.type != kDeviceOnProcessor;
    for (const ExecutedStage& stage : work.stages) {
      if (stage.missing != Unavailable::none) continue;
      may_vary_ |= stage.costs->may_vary();
      const std::tuple key(route.groups.back(), site.pipeline, stage.index);
      if (stage.costs->has_lines() && (stages_.size() < kMaxStagesWithLines || stages_.contains(key)))
        stages_.try_emplace(key, StageTotal{site.pipeline, stage.index}).first->second.add(work);
    }
  }

  static void add_lines(CountedGroup& group, const StageTotal& stage) {
    const std::vector<shader::Executed> lines = stage.by_line();
    for (size_t index = 0; index < lines.size(); ++index) {
      group.sums[kInstructions].add_line(stage.costs->lines()[index], lines[index].instructions);
      group.sums[kTraffic].add_line(stage.costs->lines()[index], lines[index].traffic());
    }
  }

  MeasureRow row_of(GroupIndex index, CountMeasure measure) {
    const Group& group = grouping_.entries()[index].group;
    CountSums& sums = groups_[index].sums[measure];
    sums.runs.resize(frame_counts_.size());
    if (index == kTotal || unlisted_ == Unavailable::budget) sums.miss(unlisted_);
    MeasureRow row{
        group.name,    sums.runs,  std::string(sums.missing == Unavailable::none ? "" : name_of(sums.missing)),
        group.kind,    group.id,   group.selection,
        group.unnamed, group.place};
    std::set<std::string> codes;
    for (const uint32_t launch : groups_[index].launches)
      codes.insert(grouping_.launch(launch).code + grouping_.launch(launch).command);
    row.codes.assign(codes.begin(), codes.end());
    if (codes.size() == 1 && grouping_.codes().contains(row.codes[0]))
      row.constants = grouping_.codes().at(row.codes[0]).constants();
    for (const auto& entry : sums.lines) row.lines.push_back(entry.second);
    return row;
  }

  MeasureValues values_of(const char* name, CountMeasure measure) {
    MeasureValues values{name, frame_counts_, may_vary_, row_of(kTotal, measure)};
    for (const auto& [index, group] : groups_) {
      if (index != kTotal && group.sums[measure].has_work) values.rows.push_back(row_of(index, measure));
    }
    std::ranges::stable_sort(values.rows, std::greater(), [](const MeasureRow& row) { return row.runs.front(); });
    return values;
  }

  FrameSelection frames_;
  Grouping grouping_;
  std::map<GroupIndex, CountedGroup> groups_;
  std::vector<uint64_t> frame_counts_;
  Unavailable unlisted_ = Unavailable::none;
  bool may_vary_ = false;

  // Of the current run.
  const trace::Capture* capture_ = nullptr;
  std::optional<CountsReader> reader_;
  std::map<std::tuple<GroupIndex, uint32_t, uint32_t>, StageTotal> stages_;
  const trace::WorkBlock* block_ = nullptr;
  std::vector<std::optional<Route>> routes_;
};

}  // namespace

std::unique_ptr<MeasureSource> make_counts_source(const Selection& selection) {
  return std::make_unique<CountsSource>(selection);
}

}  // namespace wr::analysis
