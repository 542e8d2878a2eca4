#include "live/slow_frames.hpp"

#include <algorithm>

namespace wr::live {
namespace {

constexpr uint64_t kLongestAfterNs = 1'000'000'000;
/// Slow frames are usual while a program starts, so saving those holds back no later one.
constexpr uint64_t kStartingFrames = 10;

uint64_t known_ns(const Measured<int64_t>& time) {
  return time.index() == 0 ? static_cast<uint64_t>(std::get<0>(time)) : 0;
}

}  // namespace

uint64_t SlowFrames::frames_after() const { return options_.ring.frames > 0 ? options_.ring.frames / 4 : UINT32_MAX; }

uint64_t SlowFrames::ns_after() const {
  return options_.ring.frames > 0 ? kLongestAfterNs : std::min(kLongestAfterNs, options_.ring.ns / 4);
}

std::optional<SlowFrames::Incident> SlowFrames::judge(const analysis::Frame& frame) const {
  using Clock = SlowFrameRule::Clock;
  // These two hold the program's start and its exit.
  if (frame.index == 0 || frame.boundary == trace::Boundary::end) return std::nullopt;
  std::optional<Incident> found;
  const uint64_t gpu_ns = known_ns(frame.busy_ns.index() == 0 ? frame.busy_ns : frame.gpu_ns);
  for (const SlowFrameRule& rule : options_.slow_frames) {
    const uint64_t ns =
        std::max(rule.clock == Clock::gpu ? 0 : known_ns(frame.wall_ns), rule.clock == Clock::host ? 0 : gpu_ns);
    if (ns <= rule.ns || (found && ns <= found->slowest_ns)) continue;
    found = {{trace::SaveReason::slow_frame, frame.index, rule.ns, rule.clock != Clock::host && ns == gpu_ns},
             ns,
             frame.index,
             static_cast<uint64_t>(frame.end_ns),
             frame.index};
  }
  return found;
}

std::optional<SlowFrames::Incident> SlowFrames::take() {
  if (open_ && open_->first_frame >= kStartingFrames) last_ = open_;
  return std::exchange(open_, std::nullopt);
}

std::optional<SlowFrames::Incident> SlowFrames::see(const analysis::Frame& frame) {
  const auto end_ns = static_cast<uint64_t>(frame.end_ns);
  const bool is_past =
      open_ && (frame.index - open_->first_frame > frames_after() || end_ns > open_->first_end_ns + ns_after());
  const std::optional<Incident> ready = is_past ? take() : std::nullopt;
  const std::optional<Incident> slow = judge(frame);
  if (open_) {
    open_->last_frame = frame.index;
    if (slow && slow->slowest_ns > open_->slowest_ns) {
      open_->why = slow->why;
      open_->slowest_ns = slow->slowest_ns;
    }
  } else if (slow) {
    const bool is_held_back =
        last_ && end_ns < last_->first_end_ns + options_.save_gap_ns && slow->slowest_ns < 2 * last_->slowest_ns;
    passed_over_ += is_held_back ? 1 : 0;
    if (!is_held_back) open_ = slow;
  }
  return ready;
}

}  // namespace wr::live
