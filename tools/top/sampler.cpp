#include "top/sampler.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>

#include "cli/claim.hpp"
#include "cli/console.hpp"
#include "live/commands.hpp"
#include "live/controller.hpp"
#include "report/instrumentation.hpp"

namespace wr::top {
namespace {

using trace::ControlSlot;

constexpr size_t kCoursePoints = 60;
constexpr uint64_t kLeastStaleNs = 2'000'000'000;

}  // namespace

Sampler::Sampler(std::unique_ptr<live::Running> running, std::optional<uint64_t> pid, uint64_t window_ns)
    : running_(std::move(running)), pid_(pid), window_ns_(window_ns) {
  context_.program = running_->description().program;
}

Sampler::Sampler(const std::string& file, uint64_t window_ns)
    : window_ns_(window_ns), source_(std::in_place, file, trace::Follower::Source::file) {
  context_.program = file;
}

/// One that is alive and has recorded, and of those the one that was named, or the one so far.
void Sampler::choose_process() {
  const std::vector<ControlSlot*> alive = running_->slots();
  const auto rank = [&](const ControlSlot& slot) {
    return std::tuple(slot.end_frame > 0 || (member_ != 0 && slot.member == member_), std::ranges::count(alive, &slot),
                      slot.pid == pid_, slot.member == member_, slot.member.load());
  };
  const ControlSlot& best = *std::ranges::max_element(running_->page().slots, {}, rank);
  if (!std::get<0>(rank(best)) || best.member == member_) return;
  std::optional<trace::Follower> source = live::follow(*running_, best);
  if (!source) return;
  source_ = std::move(source);
  member_ = best.member;
  shown_.reset();
  figures_ = report::no_top_figures();
}

std::string Sampler::state() const {
  if (running_) {
    if (running_->has_ended()) return "ended";
    return trace::Order::of(running_->page().order).records ? "recording" : "paused";
  }
  // Whoever writes a capture holds a lock on it.
  const File file(open(source_->path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!trace::is_locked_by_another(file)) return "ended";
  return source_->totals().paused ? "paused" : "recording";
}

void Sampler::update(bool hold) {
  context_.state = state();
  if (running_) choose_process();
  context_.memory_bytes = report::Missing{"nothing_recorded"};
  if (!source_) return;
  source_->read_on([this] { source_->forget_before(source_->rough_first_frame_of(window_ns_), false); });
  source_->forget_removed();
  // This also throws what is wrong with a file that can't be read at all.
  if (!running_ && has_ended()) context_.warnings = report::loss_warnings(trace::Capture(source_->path()));
  if (!source_->has_begun()) return;
  const trace::Program& program = source_->definitions().program.front();
  context_.program = std::filesystem::path(program.path).filename();
  context_.pid = program.pid;
  context_.memory_bytes = program.has_host_records ? report::Value(source_->memory().program_bytes())
                                                   : report::Value(Unavailable::untracked);
  if (!context_.warnings.empty() && context_.memory_bytes.number() == 0 && !source_->totals().clean_end)
    context_.memory_bytes = Unavailable::unfinished;
  if (!hold) show_newest();
}

/// The program may have been idle for long before wr-top began.
std::chrono::nanoseconds Sampler::time_since_last_work() const {
  const std::chrono::nanoseconds last_work(source_->definitions().program.front().started_unix_ns +
                                           source_->last_work_ns());
  if (has_ended()) return {};
  return std::max<std::chrono::nanoseconds>(std::chrono::system_clock::now().time_since_epoch() - last_work, {});
}

void Sampler::show_newest() {
  const auto now = std::chrono::steady_clock::now();
  const uint64_t end = source_->settled_end();
  if (end > source_->first_whole_frame() && (!shown_ || end - 1 != shown_frames_.last)) {
    const bool is_first = !shown_;
    shown_frames_ = {source_->first_frame_of({.ns = window_ns_}, end - 1), end - 1};
    shown_ = std::make_unique<trace::ExcerptInMemory>(*source_,
                                                      trace::Excerpt{shown_frames_, trace::Excerpt::Depth::shaders});
    shown_at_ = now - (is_first ? time_since_last_work() : std::chrono::nanoseconds{});
    group_by(context_.by);
    context_.course_ns.push_back(figures_["wall_median_ns"].is_null() ? report::Value() : figures_["wall_median_ns"]);
    if (context_.course_ns.size() > kCoursePoints) context_.course_ns.pop_front();
  }
  if (shown_) context_.unchanged_ns = static_cast<uint64_t>(std::chrono::nanoseconds(now - shown_at_).count());
  context_.is_stale = !has_ended() && context_.unchanged_ns > std::max(window_ns_, kLeastStaleNs);
}

void Sampler::group_by(analysis::GroupBy by) {
  context_.by = by;
  if (shown_) figures_ = report::top_figures(shown_->capture(), by);
}

report::Report Sampler::report(std::string_view order, size_t width) const {
  return report::top_report(context_, figures_, order, width);
}

std::string Sampler::save() {
  if (running_) {
    live::Controller controller(*running_);
    controller.flush();
    const live::SavedFile saved =
        live::save_all(*running_, controller.slots_seen(), {context_.pid}, false).front().second;
    return fmt::format("Saved frames {} as {}", to_string(saved.frames), saved.path);
  }
  if (!shown_) throw Error("there is nothing to save: no frame has finished yet");
  trace::Follower whole(source_->path(), trace::Follower::Source::file);
  whole.read_on([&] { whole.forget_before(shown_frames_.first, true); });
  std::string path;
  for (int number = 1; path.empty() || access(path.c_str(), F_OK) == 0; ++number)
    path = cli::numbered_path(source_->path(), number);
  cli::write_file(path, false, [&](const report::Sink& sink) {
    trace::write_excerpt(whole, {.frames = shown_frames_, .saved = trace::Saved{}},
                         [&sink](const std::string& bytes) { sink(bytes); });
  });
  return fmt::format("Saved frames {} as {}", to_string(shown_frames_), path);
}

std::string Sampler::switch_recording() {
  if (!running_) throw Error("a file can't be paused: give wr-top the program's process id");
  live::Controller controller(*running_);
  const bool records = trace::Order::of(running_->page().order).records;
  records ? controller.stop() : controller.start(0);
  return records ? "Recording has stopped" : "Recording has started";
}

}  // namespace wr::top
