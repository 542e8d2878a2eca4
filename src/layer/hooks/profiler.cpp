#include "layer/hooks/profiler.hpp"

#include <pthread.h>
#include <cstdlib>

namespace wr::layer {
namespace {

std::mutex creation;
Profiler* current = nullptr;
[[maybe_unused]] Profiler* volatile parents = nullptr;  // Keeps leak checkers quiet.

void leave_to_parent() {
  if (current != nullptr) {
    current->inherited = true;
    current->events.close();
    parents = std::exchange(current, nullptr);
  }
  creation.unlock();
}

void close_capture() {
  if (current != nullptr) current->guarded([] { current->worker.close(); });
}

}  // namespace

Profiler* Profiler::of_this_process() {
  const char* folder = std::getenv(trace::kSessionVariable);
  if (folder == nullptr) return nullptr;
  [[maybe_unused]] static const int forks_handled =
      pthread_atfork([] { creation.lock(); }, [] { creation.unlock(); }, leave_to_parent);
  const std::lock_guard lock(creation);
  if (current != nullptr) return current;
  try {
    trace::Session session(folder);
    std::optional<trace::Request> request = session.read_request();
    if (!request) return nullptr;
    session.add_note(trace::NoteKind::layer_loaded);
    return current = new Profiler(std::move(session), std::move(*request));
  } catch (const std::exception&) {
    return nullptr;
  }
}

void Profiler::add_device() {
  // The capture must close before any exit handler of a driver's unmaps memory, and those may come with any device.
  constexpr uint32_t kMostHandlers = 8;
  const uint32_t before = devices_created_++;
  if (before < kMostHandlers) std::atexit(close_capture);
  if (before == 0) session.add_note(trace::NoteKind::device_created);
  worker.add_device();
}

void Profiler::begin_output() {
  if (has_output_.load(std::memory_order_relaxed) || inherited || has_output_.exchange(true)) return;
  file.open(session.claim_output(request));
}

void Profiler::save_now() {
  if (devices_created_ == 0 && !has_output_) std::atexit(close_capture);
  begin_output();
  worker.flush(true);
}

}  // namespace wr::layer
