#pragma once

// A transfer queue can write timestamps, but neither reset nor copy them, so the host does both. A HostReadback belongs
// to one submission, and is used by the thread that holds its queue's lock. It owns no Vulkan object.

#include "layer/gpu/host_memory.hpp"
#include "layer/gpu/injected_commands.hpp"

namespace wr::layer {

class HostReadback {
 public:
  /// Does the resets among these commands now, and keeps the copies for `read`. Their targets lie in `slice`.
  void take_over(const Driver& driver, InjectedCommands& commands, const Slice* slice) {
    commands.remove_if([&](const InjectedCommands::Step& step) {
      if (const auto* reset = std::get_if<step::Reset>(&step))
        driver.ResetQueryPoolEXT(driver.device, reset->queries.pool, reset->queries.first, reset->queries.count);
      if (const auto* copy = std::get_if<step::CopyResults>(&step)) {
        const size_t word = (copy->to.offset - slice->offset) / sizeof(uint64_t);
        unread_.push_back({copy->queries, &slice->words[word]});
        marker_ = slice->words;
      }
      return !std::holds_alternative<step::Stamp>(step);
    });
  }

  /// Reads what is ready, without waiting, and sets the marker after the last. Returns whether nothing is left.
  bool read(const Driver& driver) {
    if (unread_.empty()) return true;
    const OwnCalls own;
    std::erase_if(unread_, [&driver](const Unread& one) {
      return driver.GetQueryPoolResults(driver.device, one.queries.pool, one.queries.first, one.queries.count,
                                        one.queries.count * sizeof(uint64_t), one.to, sizeof(uint64_t),
                                        VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
    });
    if (unread_.empty()) __atomic_store_n(marker_, 1, __ATOMIC_RELEASE);
    return unread_.empty();
  }

 private:
  struct Unread {
    QueryRange queries;
    uint64_t* to;
  };

  std::vector<Unread> unread_;
  uint64_t* marker_ = nullptr;
};

}  // namespace wr::layer
