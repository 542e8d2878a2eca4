#include "layer/worker/ring.hpp"

#include <sys/stat.h>
#include <algorithm>

#include "trace/control_file.hpp"

namespace wr::layer {
namespace {

constexpr uint64_t kSegmentsInRing = 8;
constexpr uint64_t kShortestSegmentNs = 1'000'000'000;
/// A program with very many objects gets longer segments, so that their openings stay a small part of the worker's
/// time.
constexpr uint64_t kSegmentToOpening = 20;
/// Lets wr-capture look at every frame before it goes, however fast frames come.
constexpr uint64_t kGraceNs = 2'000'000'000;
/// The newest frames may still be running.
constexpr uint64_t kSpareFrames = 16;
constexpr uint64_t kBytesPerShader = 128;

}  // namespace

Ring::Ring(const trace::RingLimits& limits, std::string folder, OutputFile& file, Budget& budget)
    : limits_(limits), folder_(std::move(folder)), file_(file), budget_(budget), unwritten_charge_(budget) {}

void Ring::append(std::string bytes) {
  unwritten_ += bytes;
  unwritten_charge_.resize(unwritten_.capacity());
}

void Ring::reach(uint64_t /*submissions*/, uint64_t /*work*/) {
  segments_.back().bytes += unwritten_.size();
  bytes_ += unwritten_.size();
  file_.post(
      [this, number = segments_.back().number, bytes = std::exchange(unwritten_, {})] { write_segment(number, bytes); },
      std::exchange(unwritten_charge_, Charge(budget_)));
}

/// It keeps no descriptor, since a program may close those that it did not open.
bool Ring::append_to(const std::string& path, std::string_view bytes) const {
  const auto opened = [&path] { return File(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)); };
  File file = opened();
  if (!file && errno == ENOENT && mkdir(folder_.c_str(), 0700) == 0) file = opened();
  return file && file.write_all(bytes);
}

void Ring::write_segment(uint64_t number, std::string_view bytes) {
  if (failed_segment_ == number) return;
  error_ = append_to(trace::segment_path(folder_, number), bytes) ? 0 : errno;
  if (error_ != 0) failed_segment_ = number;
}

void Ring::remove_file(std::string path) {
  Charge charge(budget_, path.size());
  file_.post([path = std::move(path)] { unlink(path.c_str()); }, std::move(charge));
}

void Ring::add_shader(ContentId id, std::string code, std::weak_ptr<const void> module, Charge charge) {
  const auto [entry, added] = shaders_.try_emplace(id);
  Shader& shader = entry->second;
  shader.last_segment = segments_.back().number;
  if (shader.modules.size() == shader.modules.capacity())
    std::erase_if(shader.modules, [](const auto& earlier) { return earlier.expired(); });
  shader.modules.push_back(std::move(module));
  if (!added) return;
  shader.charge = Charge::lasting(budget_, kBytesPerShader);
  // A reader checks the bytes against the id, so it finds out by itself if this fails.
  file_.post([this, id, code = std::move(code)] { append_to(trace::shader_path(folder_, id.hex()), code); },
             std::move(charge));
}

void Ring::keep_shader(ContentId id) {
  if (const auto found = shaders_.find(id); found != shaders_.end())
    found->second.last_segment = segments_.back().number;
}

/// Time counts back from the last work, so that an idle server keeps its last request.
bool Ring::holds_enough_without(const Segment& next, const trace::Checkpoint& totals) const {
  return limits_.frames > 0 ? totals.counts.frames >= next.frames_before + limits_.frames + kSpareFrames
                            : last_work_ns_ >= next.begin_ns + limits_.ns;
}

void Ring::remove_old(const trace::Checkpoint& totals) {
  for (size_t at = 0; at + 1 < segments_.size() && holds_enough_without(segments_[at + 1], totals); ++at) {
    if (!segments_[at].unneeded_since_ns) segments_[at].unneeded_since_ns = totals.host_ns;
  }
  const uint64_t oldest = segments_.front().number;
  while (segments_.size() > 1) {
    const Segment& first = segments_.front();
    const bool is_due = first.unneeded_since_ns && totals.host_ns >= *first.unneeded_since_ns + kGraceNs;
    if (!is_due && bytes_ <= limits_.bytes / kSegmentsInRing * (kSegmentsInRing - 1)) break;
    remove_file(trace::segment_path(folder_, first.number));
    bytes_ -= first.bytes;
    segments_.pop_front();
  }
  if (segments_.front().number == oldest) return;
  // One more segment is allowed for a pipeline whose creation had not reached the worker when its module went.
  for (auto at = shaders_.begin(); at != shaders_.end();) {
    const bool is_needed = at->second.last_segment + 1 >= segments_.front().number;
    if (!is_needed) remove_file(trace::shader_path(folder_, at->first.hex()));
    at = is_needed ? std::next(at) : shaders_.erase(at);
  }
}

bool Ring::advance(const trace::Checkpoint& totals) {
  if (std::exchange(work_ids_, totals.work_ids) != totals.work_ids) last_work_ns_ = totals.host_ns;
  remove_old(totals);
  const Segment& open = segments_.back();
  const uint64_t age_ns = totals.host_ns - open.begin_ns;
  if (open.bytes - opening_bytes_ >= std::max(limits_.bytes / kSegmentsInRing, opening_bytes_)) return true;
  if (age_ns < std::max(kShortestSegmentNs, opening_ns_ * kSegmentToOpening)) return false;
  return error_ != 0 || (totals.work_ids > open.work_before && age_ns >= limits_.ns / kSegmentsInRing &&
                         totals.counts.frames - open.frames_before >= limits_.frames / kSegmentsInRing);
}

void Ring::begin_segment(const trace::Checkpoint& totals) {
  segments_.push_back({segments_.back().number + 1, totals.host_ns, totals.counts.frames, totals.work_ids});
  for (auto& [id, shader] : shaders_) {
    std::erase_if(shader.modules, [](const auto& module) { return module.expired(); });
    if (!shader.modules.empty()) shader.last_segment = segments_.back().number;
  }
}

void Ring::end_opening(const trace::Checkpoint& totals) {
  opening_bytes_ = segments_.back().bytes;
  opening_ns_ = totals.host_ns - segments_.back().begin_ns;
}

}  // namespace wr::layer
