#include "analysis/lint/usage.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "analysis/busy_time.hpp"
#include "analysis/frames.hpp"
#include "analysis/local_sizes.hpp"
#include "analysis/saving.hpp"
#include "shader/declarations.hpp"

namespace wr::analysis {
namespace {

using shader::Extent;
using trace::Severity;

/// A bounded, evenly spread choice of a pipeline's work that is the same on every run.
class WorkSample {
 public:
  void add(const trace::WorkBlock& block, size_t index) {
    const uint64_t id = block.first_work + index;
    const uint64_t lot = checksum({reinterpret_cast<const char*>(&id), sizeof id});
    if (items_.size() == kSize && lot >= items_.front().lot) return;
    const trace::Site& site = block.site(index);
    const Item item{lot,
                    id,
                    site.size,
                    block.running_ns(index),
                    block.duration_ns[index],
                    block.span(index),
                    site.indirect,
                    site.launch == trace::Launch::groups,
                    site.untimed};
    if (items_.size() == kSize) {
      std::pop_heap(items_.begin(), items_.end(), by_lot);
      items_.pop_back();
    }
    items_.push_back(item);
    std::push_heap(items_.begin(), items_.end(), by_lot);
  }

  std::optional<TypicalWork> typical() {
    if (std::any_of(items_.begin(), items_.end(), [](const Item& item) { return item.ns >= 0; })) {
      std::erase_if(items_, [](const Item& item) { return item.ns < 0; });
    }
    std::sort(items_.begin(), items_.end(),
              [](const Item& a, const Item& b) { return std::tie(a.size, a.ns, a.id) < std::tie(b.size, b.ns, b.id); });
    const Item* best = nullptr;
    double most = -1;
    for (auto first = items_.begin(), end = first; first != items_.end(); first = end) {
      end = std::find_if(first, items_.end(), [&](const Item& item) { return item.size != first->size; });
      const Item& median = first[(end - first - 1) / 2];
      const double cost = static_cast<double>(end - first) * static_cast<double>(std::max<int64_t>(median.ns, 1));
      if (cost > most) {
        most = cost;
        best = &median;
      }
    }
    if (best == nullptr) return std::nullopt;
    TypicalWork work{best->id, best->size, best->duration_ns, best->span_ns};
    if (!best->has_groups || best->indirect)
      work.groups = best->indirect ? Unavailable::indirect : Unavailable::not_applicable;
    if (best->ns < 0) work.ns = best->untimed != Unavailable::none ? best->untimed : Unavailable::no_timed_work;
    return work;
  }

 private:
  static constexpr size_t kSize = 255;

  struct Item {
    uint64_t lot;
    uint64_t id;
    Extent size;
    int64_t ns;  ///< Its span, or else its duration.
    int64_t duration_ns;
    Measured<int64_t> span_ns;
    bool indirect;
    bool has_groups;
    Unavailable untimed;
  };
  static bool by_lot(const Item& a, const Item& b) { return a.lot < b.lot; }

  std::vector<Item> items_;
};

struct Tally {
  uint64_t calls = 0;
  uint64_t timed = 0;
  int64_t ns = 0;
  int64_t running_ns = 0;   ///< This and `thin_ns` count spans where there are any.
  uint64_t thin_calls = 0;  ///< Dispatches with too few groups.
  int64_t thin_ns = 0;
  int64_t thin_saving_ns = 0;
  uint64_t tiny_calls = 0;
  uint64_t tiny_timed = 0;
  LaunchCosts tiny;

  void add(const Tally& other) {
    calls += other.calls;
    timed += other.timed;
    thin_calls += other.thin_calls;
    tiny_calls += other.tiny_calls;
    tiny_timed += other.tiny_timed;
    add_time(ns, other.ns);
    add_time(running_ns, other.running_ns);
    add_time(thin_ns, other.thin_ns);
    add_time(thin_saving_ns, other.thin_saving_ns);
    tiny.add(other.tiny);
  }
};

struct Record {
  Tally settled;
  uint64_t calls = 0;
  uint64_t most_thin_groups = 0;
  uint32_t device = 0;
  Unavailable untimed = Unavailable::no_timed_work;
  bool in_mixed_batch = false;  ///< Some of its time can't be told from another pipeline's.
  WorkSample sample;
};

struct Submission {
  uint64_t id = 0;
  uint64_t frame = 0;
  uint32_t device = 0;
  int64_t ns = 0;
  std::map<uint32_t, int64_t> ns_by_pipeline;

  std::optional<uint32_t> costliest_pipeline() const {
    const auto most = std::ranges::max_element(ns_by_pipeline, {}, [](const auto& each) { return each.second; });
    return most != ns_by_pipeline.end() && most->second > 0 ? std::optional(most->first) : std::nullopt;
  }
};

class Meter : public FrameVisitor {
 public:
  Meter(const trace::Capture& capture, const std::vector<shader::Thresholds>& thresholds,
        const std::vector<bool>& selected)
      : capture_(capture),
        thresholds_(thresholds),
        selected_(selected),
        local_sizes_(capture),
        records_(selected.size()) {}

  void begin_block(const trace::WorkBlock& block) override { block_ = &block; }

  void part(const trace::BlockPart& part) override {
    if (part.submission != submission_.id) end_submission();
    submission_.id = part.submission;
    submission_.frame = part.frame;
    submission_.device = capture_.queues().at(part.queue).device;
    for (size_t item = part.first_item; item < size_t{part.first_item} + part.items; ++item) note(item);
  }

  void lost_frames(const FrameRange&) override { lost_work_ = true; }

  void frame(const Frame& frame) override {
    lost_work_ |= frame.lost_work;
    uint64_t tiny = 0;
    for (const auto& [pipeline, tally] : open_) tiny += tally.tiny_calls;
    const bool is_flood = tiny != 0 && tiny >= limits().tiny_dispatch_count;
    if (is_flood) worst_flood_ = std::max(worst_flood_, tiny);
    const bool counts = frame.settled && !frame.sampled_out;
    for (auto& [pipeline, tally] : open_) {
      if (!is_flood) {
        tally.tiny_calls = tally.tiny_timed = 0;
        tally.tiny = {};
      }
      if (!counts) tally = {.tiny_calls = tally.tiny_calls};
      records_[pipeline].settled.add(tally);
    }
    if (counts) total_.add(open_total_);
    open_.clear();
    open_total_ = {};
  }

  Usage finish() {
    end_submission();
    Usage usage{.lost_work = lost_work_};
    for (uint32_t index = 0; index < records_.size(); ++index) {
      Record& record = records_[index];
      PipelineUse use{record.calls, record.settled.ns, share(record, record.settled.running_ns),
                      record.sample.typical()};
      if (record.calls != 0 && !has_time(record)) use.ns = record.untimed;
      usage.pipelines.push_back(use);
      usage.devices.push_back(record.device);
      if (selected_[index]) check_groups(index, usage.findings);
    }
    check_flood(usage.findings);
    check_submissions(usage.findings);
    return usage;
  }

 private:
  const shader::Thresholds& limits() const { return thresholds_.at(submission_.device); }
  static bool has_time(const Record& record) { return record.settled.timed != 0 && !record.in_mixed_batch; }

  Measured<double> share(int64_t ns, int64_t whole_ns) const {
    if (whole_ns == 0) return total_.timed == 0 ? Unavailable::no_timed_work : Unavailable::undefined_result;
    return static_cast<double>(ns) / static_cast<double>(whole_ns);
  }

  Measured<double> share(const Record& record, int64_t running_ns) const {
    return record.calls == 0 || has_time(record) ? share(running_ns, total_.running_ns) : record.untimed;
  }

  void note(size_t item) {
    const trace::Site& site = block_->site(item);
    const int64_t ns = block_->duration_ns[item];
    const int64_t time = std::max<int64_t>(ns, 0);
    const int64_t running_ns = std::max<int64_t>(block_->running_ns(item), 0);
    open_total_.timed += ns >= 0 ? 1 : 0;
    add_time(open_total_.ns, time);
    add_time(open_total_.running_ns, running_ns);
    add_time(submission_.ns, time);
    if (site.kind == trace::WorkKind::batch) batch_is_mixed_ = site.pipeline == trace::kNone;
    if (site.pipeline == trace::kNone) return;
    submission_.ns_by_pipeline[site.pipeline] += time;
    if (!selected_[site.pipeline]) return;

    Record& record = records_[site.pipeline];
    Tally& tally = open_[site.pipeline];
    tally.ns += time;
    tally.running_ns += running_ns;
    tally.timed += ns >= 0 ? 1 : 0;
    if (site.kind == trace::WorkKind::batch) return;
    ++tally.calls;
    ++record.calls;
    record.device = submission_.device;
    record.in_mixed_batch |= site.in_batch && batch_is_mixed_;
    if (site.untimed != Unavailable::none) record.untimed = site.untimed;
    record.sample.add(*block_, item);
    if (site.kind == trace::WorkKind::dispatch) note_dispatch(item, record, tally);
  }

  void note_dispatch(size_t item, Record& record, Tally& tally) {
    const trace::Site& site = block_->site(item);
    const int64_t ns = block_->running_ns(item);
    const Measured<uint64_t> groups = site.indirect ? Unavailable::indirect : shader::invocations_in(site.size);
    const auto at_most = [](const Measured<uint64_t>& count, uint64_t limit) {
      return std::holds_alternative<uint64_t>(count) && std::get<uint64_t>(count) <= limit;
    };
    if (limits().min_groups != 0 && at_most(groups, limits().min_groups - 1) && !at_most(groups, 0)) {
      ++tally.thin_calls;
      tally.thin_ns += std::max<int64_t>(ns, 0);
      tally.thin_saving_ns += saving_of_thin_dispatch(ns, std::get<uint64_t>(groups), limits().min_groups);
      record.most_thin_groups = std::max(record.most_thin_groups, std::get<uint64_t>(groups));
    }
    const Measured<uint64_t> invocations =
        shader::product(groups, shader::invocations_in(local_sizes_.of(site.pipeline)));
    if ((ns >= 0 && static_cast<uint64_t>(ns) < limits().tiny_dispatch_ns) ||
        at_most(invocations, limits().tiny_dispatch_invocations)) {
      ++tally.tiny_calls;
      tally.tiny_timed += ns >= 0 ? 1 : 0;
      tally.tiny.add(*block_, item);
    }
  }

  bool is_to_blame(const Submission& submission) const {
    const std::optional<uint32_t> pipeline = submission.costliest_pipeline();
    return pipeline ? selected_[*pipeline] : std::find(selected_.begin(), selected_.end(), false) == selected_.end();
  }

  void end_submission() {
    if (static_cast<uint64_t>(submission_.ns) > limits().long_submission_ns && is_to_blame(submission_)) {
      ++long_count_;
      add_time(long_ns_, submission_.ns);
      if (submission_.ns > longest_.ns) longest_ = submission_;
    }
    submission_.ns = 0;
    submission_.ns_by_pipeline.clear();
  }

  std::string name(uint32_t pipeline) const { return capture_.pipelines()[pipeline].name(); }

  void check_groups(uint32_t pipeline, std::vector<LintFinding>& findings) const {
    const Record& record = records_[pipeline];
    const Tally& tally = record.settled;
    const shader::Thresholds& limit = thresholds_.at(record.device);
    // Members of a batch have no times of their own, but together they have the pipeline's.
    const Measured<double> part = share(record, tally.thin_calls == tally.calls ? tally.running_ns : tally.thin_ns);
    const auto* known = std::get_if<double>(&part);
    if (tally.thin_calls == 0 || known == nullptr || *known * 100 < static_cast<double>(limit.min_share_percent))
      return;
    findings.push_back(
        {{"too-few-groups", Severity::warning,
          fmt::format(
              "{} of its {} dispatches launch at most {} workgroup{}, and it takes {} to give every compute unit one",
              tally.thin_calls, tally.calls, record.most_thin_groups, record.most_thin_groups == 1 ? "" : "s",
              limit.min_groups == shader::Thresholds().min_groups ? "more" : std::to_string(limit.min_groups)),
          "Give each group less of the problem and launch more, batch several problems into one dispatch, or let it "
          "overlap other work by dropping the barriers around it."},
         0,
         name(pipeline),
         part,
         tally.thin_saving_ns > 0 ? share(record, tally.thin_saving_ns) : part});
  }

  void check_flood(std::vector<LintFinding>& findings) const {
    if (worst_flood_ == 0) return;
    Tally all;
    for (const Record& record : records_) all.add(record.settled);
    const auto most = std::max_element(records_.begin(), records_.end(), [](const Record& a, const Record& b) {
      return std::pair(a.settled.tiny.ns(), a.settled.tiny_calls) <
             std::pair(b.settled.tiny.ns(), b.settled.tiny_calls);
    });
    const Measured<double> launches =
        all.tiny_timed != 0 ? share(all.tiny.ns(), total_.ns) : Measured<double>(most->untimed);
    findings.push_back(
        {{"tiny-dispatches", Severity::warning,
          fmt::format("a frame has up to {} tiny dispatches; this pipeline has {} of the {} in such frames; merging "
                      "them saves their launches, not their work, and the time is that of all their launches",
                      worst_flood_, most->settled.tiny_calls, all.tiny_calls),
          "Each pays for a launch, and often a barrier. Merge neighbours into one dispatch, or fuse consecutive "
          "kernels."},
         0,
         name(static_cast<uint32_t>(most - records_.begin())),
         launches,
         launches});
  }

  void check_submissions(std::vector<LintFinding>& findings) const {
    if (long_count_ == 0) return;
    const std::optional<uint32_t> pipeline = longest_.costliest_pipeline();
    std::string message = fmt::format(
        "submission {} of frame {} kept the GPU for {:.6g} ms, over the {:.6g} ms at which a driver may take it for a "
        "hang",
        longest_.id, longest_.frame, static_cast<double>(longest_.ns) / 1e6,
        static_cast<double>(thresholds_.at(longest_.device).long_submission_ns) / 1e6);
    if (long_count_ > 1) message += fmt::format("; it is the longest of {} such submissions", long_count_);
    constexpr uint32_t kSoftware = 4;  // VK_PHYSICAL_DEVICE_TYPE_CPU
    const bool says_little =
        capture_.devices().at(longest_.device).type == kSoftware &&
        thresholds_.at(longest_.device).long_submission_ns == shader::Thresholds().long_submission_ns;
    findings.push_back(
        {{"long-submission", says_little ? Severity::info : Severity::warning, message,
          says_little ? "This is a software driver, which is far slower than a GPU and may compile a shader inside "
                        "its first submission. Capture on a GPU, or give a limit with --long-submission-ns."
                      : "Split the work over several submissions, and a long dispatch into several with "
                        "vkCmdDispatchBase or an offset. Larger inputs and slower GPUs take longer still."},
         0,
         pipeline ? std::optional(name(*pipeline)) : std::nullopt,
         share(std::min(long_ns_, total_.ns), total_.ns),
         0.0});
  }

  const trace::Capture& capture_;
  const std::vector<shader::Thresholds>& thresholds_;
  const std::vector<bool>& selected_;
  LocalSizes local_sizes_;
  const trace::WorkBlock* block_ = nullptr;
  std::vector<Record> records_;
  bool batch_is_mixed_ = false;
  bool lost_work_ = false;

  std::map<uint32_t, Tally> open_;  ///< Of the frame that has not ended yet.
  Tally open_total_;
  Tally total_;
  uint64_t worst_flood_ = 0;

  Submission submission_;
  Submission longest_;
  uint64_t long_count_ = 0;
  int64_t long_ns_ = 0;
};

}  // namespace

Usage measure_usage(const trace::Capture& capture, const std::vector<shader::Thresholds>& thresholds,
                    const std::vector<bool>& selected, const FrameRange& frames) {
  Meter meter(capture, thresholds, selected);
  walk_frames(capture, frames, meter);
  return meter.finish();
}

}  // namespace wr::analysis
