#pragma once

// How wr-control talks to a running capture: through one mapped file that only its user can open. A controller stores
// an order, and the layer in each process answers in a slot of its own. Nobody waits for a lock, so any side may die.

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "trace/file.hpp"

namespace wr::trace {

/// The state that was last asked for. It fits one word, so that two controllers can't mix their orders.
struct Order {
  static constexpr uint64_t kMostFrames = (uint64_t{1} << 32) - 1;

  uint32_t serial = 0;  ///< 31 bits of it are kept.
  bool records = true;
  uint64_t frames = 0;  ///< After which to stop again, or 0.

  uint64_t word() const { return uint64_t{serial} << 33 | (records ? uint64_t{1} << 32 : 0) | frames; }
  static Order of(uint64_t word) {
    return {static_cast<uint32_t>(word >> 33), (word >> 32 & 1) != 0, word & kMostFrames};
  }
};

/// `stopping` lasts until the last frame has ended and its results are in.
enum class RecordingState : uint64_t { recording, stopping, paused };

/// What one process says of itself. Only that process writes it.
struct alignas(128) ControlSlot {
  using Word = std::atomic<uint64_t>;
  static constexpr uint64_t kJoining = UINT64_MAX;  ///< In place of `member`, until it has its number.

  Word pid;
  Word member;        ///< Counts the processes that have joined, from 1.
  Word serves;        ///< 0 while it has no device, and so no thread to answer.
  Word heartbeat;     ///< Changes for as long as that thread runs.
  Word order_serial;  ///< Of the order that it follows.
  Word flushes_done;
  std::atomic<RecordingState> state;
  Word frame;
  Word first_frame;  ///< The latest recording. Its frames end before `end_frame`.
  Word end_frame;
  Word left_unfinished;  ///< Whether that recording stopped without the results of some work.
  Word write_error;      ///< An errno.
};

struct ControlPage {
  static constexpr uint64_t kVersion = 1;
  static constexpr size_t kSlots = 255;

  uint64_t version;
  std::atomic<uint64_t> order;
  std::atomic<uint64_t> flushes_asked;
  std::atomic<uint64_t> members;
  std::atomic<uint64_t> program_pid;
  std::atomic<uint64_t> saves;  ///< Under a name that the tools chose.
  std::array<ControlSlot, kSlots> slots;
};

/// Each user of the file holds a lock on a byte of it. The kernel drops that at its death, which shows who is alive.
class ControlFile {
 public:
  static constexpr const char* kName = "control";

  /// Makes the file, as the tool that owns it. False, with errno set, if it can't.
  bool create(const std::string& folder, Order first);
  /// As a tool. The folder then stays until it leaves.
  bool visit(const std::string& folder);
  /// As the layer, which keeps no descriptor: the mapping holds the lock. Null if it can't, or no slot is free.
  ControlSlot* join(const std::string& folder);
  /// Succeeds only if nobody uses the file, and then keeps all others out.
  bool take_abandoned(const std::string& folder);

  ControlFile() = default;
  ControlFile(const ControlFile&) = delete;
  ControlFile& operator=(const ControlFile&) = delete;
  ~ControlFile() { leave(); }
  void leave();

  ControlPage& page() const { return *page_; }
  bool owner_lives() const;
  bool lives(const ControlSlot& slot) const;

 private:
  bool open_in(const std::string& folder);
  bool map();
  bool lock(short type, off_t first, off_t bytes) const;
  bool is_locked(off_t byte) const;

  File file_;
  ControlPage* page_ = nullptr;
};

// A process keeps its ring in a folder of its own, beside the control file.
std::string ring_folder(const std::string& control_folder, uint64_t member);
std::string segment_path(const std::string& ring_folder, uint64_t number);
std::string shader_path(const std::string& ring_folder, const std::string& hex_id);

}  // namespace wr::trace
