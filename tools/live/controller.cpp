#include "live/controller.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <chrono>
#include <map>
#include <thread>

#include "trace/error.hpp"

namespace wr::live {
namespace {

using trace::ControlSlot;
using trace::Order;

constexpr std::chrono::milliseconds kAnswerPatience{1500};
constexpr std::chrono::milliseconds kAnswerPoll{3};

}  // namespace

void Controller::await(const Done& is_done) {
  using Clock = std::chrono::steady_clock;
  std::map<uint64_t, std::pair<uint64_t, Clock::time_point>> beats;  // By member: the last one, and when it was seen.
  for (bool waits = true; std::exchange(waits, false);) {
    for (ControlSlot* slot : running_.slots()) {
      if (std::ranges::count(seen_, slot) == 0) seen_.push_back(slot);
      if (slot->serves == 0 || is_done(*slot)) continue;
      waits = true;
      const Clock::time_point now = Clock::now();
      const uint64_t beat = slot->heartbeat;
      auto& [last, seen] = beats.try_emplace(slot->member, beat, now).first->second;
      if (std::exchange(last, beat) != beat) seen = now;
      if (now - seen > kAnswerPatience) {
        throw Error(fmt::format("process {} does not answer: it hangs, or is stopped by a signal or a debugger",
                                slot->pid.load()));
      }
    }
    if (waits) std::this_thread::sleep_for(kAnswerPoll);
  }
}

Order Controller::give(Order order) {
  std::atomic<uint64_t>& word = running_.page().order;
  uint64_t before = word;
  do {
    order.serial = Order::of(before).serial + 1;
  } while (!word.compare_exchange_weak(before, order.word()));
  order = Order::of(order.word());
  try {
    // Another controller's later order replaces this one.
    await([&](const ControlSlot& slot) { return slot.order_serial == Order::of(word).serial; });
  } catch (const Error&) {
    // An order that has failed must not take effect when the program wakes.
    uint64_t own = order.word();
    word.compare_exchange_strong(own, before);
    throw;
  }
  return order;
}

void Controller::await_pause(const Order& order) {
  const auto is_overruled = [&] {
    return Order::of(running_.page().order).records && running_.page().order != order.word();
  };
  await([&](const ControlSlot& slot) { return slot.state == trace::RecordingState::paused || is_overruled(); });
}

void Controller::start(uint64_t frames) {
  const Order order = give({.records = true, .frames = frames});
  if (frames == 0) return;
  const auto has_answered = [this] {
    return std::ranges::any_of(running_.slots(), [](const ControlSlot* slot) { return slot->serves != 0; });
  };
  while (!has_answered() && !running_.has_ended() && running_.page().order == order.word())
    std::this_thread::sleep_for(10 * kAnswerPoll);
  await_pause(order);
  // A process that starts later is not to record these frames again.
  uint64_t own = order.word();
  running_.page().order.compare_exchange_strong(own, Order{order.serial + 1, false}.word());
  flush();
}

void Controller::stop() {
  await_pause(give({.records = false}));
  flush();
}

void Controller::flush() {
  const uint64_t asked = ++running_.page().flushes_asked;
  await([asked](const ControlSlot& slot) { return slot.flushes_done >= asked; });
}

void Controller::ping() {
  std::map<uint64_t, uint64_t> beats;
  await([&beats](const ControlSlot& slot) {
    return beats.try_emplace(slot.member, slot.heartbeat).first->second != slot.heartbeat;
  });
}

}  // namespace wr::live
