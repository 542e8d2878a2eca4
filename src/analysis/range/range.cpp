#include "analysis/range/range.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "analysis/range/router.hpp"
#include "analysis/range/sampled_out.hpp"
#include "trace/error.hpp"

namespace wr::analysis {
namespace {

/// Reads one run into the tallies.
class RunReader : public FrameVisitor {
 public:
  RunReader(const trace::Capture& capture, Grouping& grouping, Tallies& tallies, SampledOutWork& sampled_out)
      : grouping_(grouping),
        tallies_(tallies),
        sampled_out_(sampled_out),
        sample_(capture.settings().sample),
        frame_busy_(capture),
        busy_(capture),
        router_(grouping, tallies, frame_busy_) {}

  bool wants_busy_time() const override { return false; }
  const trace::WorkBlock& prepare(const trace::WorkBlock& block) override { return grouping_.prepare(block); }
  void begin_block(const trace::WorkBlock& block) override {
    router_.begin_block(block);
    sampled_out_.begin_block(block);
  }
  void part(const trace::BlockPart& part) override { router_.add_part(part); }
  void work(std::span<const SiteTally> tallies) override {
    router_.add_sites(tallies);
    sampled_out_.add(tallies);
  }
  void end_block() override { router_.end_block(); }

  void frame(const Frame& frame) override {
    select({frame.index, frame.index});
    const bool counted = frame.settled && !frame.sampled_out;
    const bool whole = counted && !frame.lost_work;
    if (!counted) ++(frame.settled ? counts.sampled_out : counts.unsettled);
    if (counted && frame.incomplete) ++counts.incomplete;
    if (counted && frame.lost_work) ++damaged;
    if (whole && tallies_.total_is_whole()) {
      add_time(total_ns_, tallies_.open(kTotal).ns);
      busy_.add(frame_busy_);
    }
    if (counted && sample_ > 1) phases_differ |= frame.index % sample_ != 0;
    frame_busy_.clear();
    sampled_out_.end_frame(frame);
    router_.end_frame(whole);
    if (whole) {
      tallies_.keep_frame(frame.index);
    } else {
      tallies_.drop_frame(frame.settled);
    }
  }

  void lost_frames(const FrameRange& frames) override {
    select(frames);
    counts.incomplete += frames.last - frames.first + 1;
    damaged += frames.last - frames.first + 1;
  }

  Measured<int64_t> busy_ns() { return busy_.total(total_ns_); }

  FrameCounts counts;
  uint64_t damaged = 0;
  bool phases_differ = false;  ///< Some sampled frame is no multiple of --sample.

 private:
  void select(const FrameRange& frames) {
    counts.selected += frames.last - frames.first + 1;
    counts.span = {std::min(counts.span.first, frames.first), frames.last};
  }

  Grouping& grouping_;
  Tallies& tallies_;
  SampledOutWork& sampled_out_;
  uint64_t sample_;
  BusyTime frame_busy_;
  BusyTime busy_;
  Router router_;
  int64_t total_ns_ = 0;
};

void require_frames(const trace::Capture& capture, const FrameSelection& asked, const FrameCounts& counts) {
  if (counts.counted() > 0) return;
  const auto recorded = recorded_frames(capture);
  if (!recorded && !capture.complete()) {
    throw Error(capture.path() + " ends before its first frame: the file was cut, or the program died early");
  }
  if (!recorded) throw Error(capture.path() + " has no frames: capture a program that submits GPU work");
  if (counts.selected == 0) {
    throw Error(fmt::format("--frames {} selects no frame: {} has frames {}", asked.text(), capture.path(),
                            to_string(*recorded)));
  }
  throw Error(
      fmt::format("none of frames {} of {} can be used: {} unsettled and {} sampled out. Select other --frames, "
                  "or capture the program again",
                  to_string(counts.span), capture.path(), counts.unsettled, counts.sampled_out));
}

void explain_sampled_out(Group& group) {
  if (group.sampled_out && group.content.frames == 0) group.no_statistics = name_of(Unavailable::sampled_out);
  for (Group& variant : group.variants) explain_sampled_out(variant);
}

void add_median_shares(Range& range) {
  const auto typical_ns = [](const Group& group) {
    return static_cast<double>(group.statistics->metrics[Metric::median]) * static_cast<double>(group.frames);
  };
  const auto counts = [](const Group& group) { return group.statistics && group.share; };
  double all_ns = 0;
  for (const Group& group : range.groups) all_ns += counts(group) && !group.parent ? typical_ns(group) : 0;
  if (all_ns == 0) return;
  range.total.median_share = 1;
  for (Group& group : range.groups) {
    if (counts(group)) group.median_share = std::min(typical_ns(group) / all_ns, 1.0);
    for (Group& variant : group.variants) {
      if (counts(variant)) variant.median_share = std::min(typical_ns(variant) / all_ns, 1.0);
    }
  }
}

}  // namespace

Content Group::whole_content() const {
  Content whole = content;
  if (sampled_out) whole.add(sampled_out->content);
  return whole;
}

class RangeBuilder::State {
 public:
  State(const Selection& selection, uint64_t points)
      : points_(std::max<uint64_t>(points, 1)),
        range_{.selection = selection},
        grouping_(selection),
        tallies_(grouping_, selection.breakdown()),
        sampled_out_(grouping_) {}

  void add_run(const trace::Capture& capture) {
    const FrameSelection asked = range_.selection.frames.value_or(FrameSelection{});
    RunReader reader(capture, grouping_, tallies_, sampled_out_);
    grouping_.begin_run(capture);
    sampled_out_.begin_run(capture);
    const bool as_asked = capture.timing() == capture.settings().timing;
    tallies_.begin_run(capture.timing() == trace::TimingMode::clock,
                       as_asked ? Unavailable::not_requested : Unavailable::unsupported);
    walk_frames(capture, asked.resolve(capture), reader);
    require_frames(capture, asked, reader.counts);
    grouping_.end_run();
    tallies_.end_run(reader.counts.counted(), reader.damaged);

    const FrameRange recorded = recorded_frames(capture).value_or(reader.counts.span);
    reader.counts.unselected = recorded.last - recorded.first + 1 - reader.counts.selected;
    const FrameCounts& run = range_.runs.emplace_back(reader.counts);
    FrameCounts& all = range_.frames;
    all.selected += run.selected;
    all.unsettled += run.unsettled;
    all.sampled_out += run.sampled_out;
    all.unselected += run.unselected;
    all.incomplete += run.incomplete;
    all.span = {std::min(all.span.first, run.span.first), std::max(all.span.last, run.span.last)};
    if (run.sampled_out > 0) sample_ = std::max(sample_, capture.settings().sample);
    range_.fixed_period |= run.sampled_out > 0 && !reader.phases_differ && capture.program().layer_version == "0.1.0";

    const Measured<int64_t> busy = reader.busy_ns();
    if (std::holds_alternative<Unavailable>(busy)) range_.busy_ns = busy;
    if (auto* sum = std::get_if<int64_t>(&range_.busy_ns)) add_time(*sum, std::get<int64_t>(busy));
  }

  Range finish() {
    // A step of at least one sample leaves no holes in the course of a sampled capture.
    const FrameRange& span = range_.frames.span;
    const uint64_t step = std::min((span.last - span.first) / points_, FrameRange::kOpen - 1) + 1;
    range_.frames_per_point = std::max(step, sample_);
    sampled_out_.finish();
    tallies_.summarize(range_);
    for (Group& group : range_.groups) explain_sampled_out(group);
    add_median_shares(range_);
    if (!range_.total.statistics) range_.busy_ns = Unavailable::no_timed_work;
    range_.codes = std::move(grouping_.codes());
    return std::move(range_);
  }

 private:
  uint64_t points_;
  uint64_t sample_ = 1;
  Range range_;
  Grouping grouping_;
  Tallies tallies_;
  SampledOutWork sampled_out_;
};

RangeBuilder::RangeBuilder(const Selection& selection, uint64_t points)
    : state_(std::make_unique<State>(selection, points)) {}
RangeBuilder::~RangeBuilder() = default;
void RangeBuilder::add_run(const trace::Capture& capture) { state_->add_run(capture); }
Range RangeBuilder::finish() { return state_->finish(); }

}  // namespace wr::analysis
