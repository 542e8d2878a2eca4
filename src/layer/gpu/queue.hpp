#pragma once

// One of the program's queues. It owns its submissions in flight, and the layer's command buffers, fences and readback
// memory for them. What is not marked otherwise is for the thread that holds `turn`.

#include <deque>
#include <set>

#include "layer/base/counters.hpp"
#include "layer/events/submission.hpp"
#include "layer/gpu/host_readback.hpp"
#include "layer/gpu/injected_command_buffers.hpp"
#include "layer/gpu/postponed_readback.hpp"
#include "layer/gpu/queries.hpp"

namespace wr::layer {

/// All that a submission holds on to until it is known to have left the GPU.
struct InFlightSubmission {
  uint64_t serial = 0;
  uint64_t readback_serial = 0;  ///< Of a later submission that copies its results, and so uses its memory.
  std::shared_ptr<Results> results;
  std::vector<std::shared_ptr<const Recording>> recordings;  ///< Those with measurements, whose memory the GPU uses.
  std::vector<InjectedCommandBuffer> own_commands;
  std::unique_ptr<Queries> own_stamps;
  HostMemory::Lease slice;
  HostReadback host_readback;
  VkFence own_fence = VK_NULL_HANDLE;
  Charge charge;
};

class Queue {
 public:
  /// A semaphore may be signalled before the layer's commands at the end of its batch have run.
  enum class Proof { semaphore, fence };

  Queue(const Driver& driver, Counters& counters, VkQueue handle, uint32_t family)
      : handle(handle),
        family(family),
        is_read_by_host(!driver.families[family].runs_queries()),
        commands(driver, family),
        readback(std::make_shared<HostMemory>(driver)),
        driver_(driver),
        counters_(counters) {}

  /// Takes back the command buffers and the fence of a flight that the GPU does not have.
  void reclaim(InFlightSubmission& flight);
  VkFence take_fence();
  /// Returns its serial. Serials count from 1.
  uint64_t launch(InFlightSubmission flight, bool has_work);
  void confirm_launch();
  void cancel_launch();
  /// How many submissions in flight no fence of the layer's will vouch for.
  uint64_t unfenced() const { return launched_ - std::max(last_own_fence_, retirable_.load()); }
  /// Adds an empty submission, for a program whose own fences the layer never hears of again.
  void submit_fence();
  /// Before the program waits for the queue or presents.
  void end_run(uint64_t now_ns);
  /// Submits the postponed readback by itself.
  void submit_postponed();
  /// The submission of this serial holds the readback that was postponed.
  void carry_postponed(uint64_t serial);
  void give_up_postponed(Unavailable why);
  /// Frees what finished submissions held.
  void recycle();
  bool may_recycle() const { return recycled_ < std::max(retirable_.load(), last_own_fence_); }

  // For any thread.
  uint64_t launched() const { return launched_; }
  uint64_t finished() const { return finished_; }
  /// What the program itself has seen finished. The layer may know of more.
  uint64_t awaited() const { return awaited_; }
  uint64_t last_work() const { return last_work_; }
  void finish_through(uint64_t serial, Proof proof);
  bool work_finished();
  /// Saves the timestamps that the host must read, as far as they are written.
  void read_on_host();
  void abandon(Unavailable why);

  /// Before the device goes. Returns whether the GPU is done with the layer's objects.
  bool drain();
  void destroy();

  const ObjectId id = new_object_id();
  VkQueue handle;
  const uint32_t family;
  const bool is_read_by_host;
  OpenLabels labels;
  InjectedCommandBuffers commands;
  PostponedReadback postponed;
  /// A slice stays with one queue, so that reusing it needs no dependency on another.
  const std::shared_ptr<HostMemory> readback;
  /// Held for a submit call or a label. Only on a queue that the driver synchronizes can two threads meet here.
  std::mutex turn;

 private:
  bool poll_hides_hazards(uint64_t serial) const;
  void poll_own_fences();
  void read_on_host_locked();
  void finish_locked(uint64_t serial, Proof proof);

  const Driver& driver_;
  Counters& counters_;
  std::vector<VkFence> fences_;
  std::vector<VkFence> free_fences_;
  uint64_t last_own_fence_ = 0;
  std::atomic<uint64_t> last_postponed_ = 0;  ///< The serial of the last readback that was submitted by itself.
  uint64_t recycled_ = 0;                     ///< The serial of the last submission that was freed.

  std::mutex mutex_;
  std::deque<InFlightSubmission> flights_;
  std::deque<uint64_t> unpolled_;  ///< The serials of flights with a fence of the layer's.
  std::atomic<uint64_t> launched_ = 0;
  std::atomic<uint64_t> last_work_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  std::atomic<uint64_t> awaited_ = 0;
  std::atomic<uint64_t> retirable_ = 0;
  uint64_t harvested_ = 0;
  uint64_t told_finished_ = 0;
  uint64_t read_by_host_ = 0;
};

/// The transfer queues of one device that have run a reusable command buffer.
class TransferQueues {
 public:
  void read_before_reset(Queue& submitting) {
    const std::lock_guard lock(mutex_);
    queues_.insert(&submitting);
    for (Queue* queue : queues_) queue->read_on_host();
  }

 private:
  std::mutex mutex_;
  std::set<Queue*> queues_;
};

}  // namespace wr::layer
