#include "layer/worker/capture_thread.hpp"

#include "layer/base/thread.hpp"
#include "layer/worker/capture_writer.hpp"

namespace wr::layer {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPollPeriod{10};
constexpr uint64_t kDiskPatienceNs = 2'000'000'000;
constexpr milliseconds kStuckAfter{3000};

}  // namespace

CaptureThread::CaptureThread(CaptureState& capture, OutputFile& file, const trace::Request& request)
    : capture_(capture), file_(file), port_(capture, request.control_folder) {
  // Without a slot, nobody could start this process's recording or find its ring.
  if (port_.slot() == nullptr && (request.paused || request.ring.is_on())) throw Error("the capture can't be joined");
  if (request.ring.is_on()) {
    ring_ = std::make_unique<Ring>(request.ring, trace::ring_folder(request.control_folder, port_.slot()->member), file,
                                   capture.budget);
  }
  writer_ = std::make_unique<CaptureWriter>(capture, ring_ ? static_cast<Sink&>(*ring_) : *this, ring_.get());
  if (port_.slot() != nullptr) writer_->beat_in(port_.slot()->heartbeat);
}

CaptureThread::~CaptureThread() = default;

void CaptureThread::wake() {
  if (!running_ && !closed_) {
    // Here and not on the new thread, which would start too late for the device's first frame.
    port_.begin_serving();
    running_ = start_thread<&CaptureThread::run>(*this);
    if (!running_) port_.end_serving();
  }
  changed_.notify_all();
}

void CaptureThread::add_device() {
  const std::lock_guard lock(mutex_);
  ++devices_;
  wake();
}

void CaptureThread::remove_device() {
  const std::lock_guard lock(mutex_);
  --devices_;
  ++flushes_asked_;
  wake();
}

void CaptureThread::flush(bool wait) {
  std::unique_lock lock(mutex_);
  const uint64_t asked = ++flushes_asked_;
  wake();
  if (!wait) return;
  // A program that exits from a signal handler may hold a lock that the worker needs.
  const auto done = [&] { return flushes_done_ >= asked || !running_; };
  for (uint64_t seen = writer_->progress(); !changed_.wait_for(lock, kStuckAfter, done);) {
    if (std::exchange(seen, writer_->progress()) == writer_->progress()) break;
  }
  lock.unlock();
  file_.drain(kDiskPatienceNs);
}

void CaptureThread::close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closing_, true)) return;
  }
  flush(true);
}

void CaptureThread::run() {
  std::unique_lock lock(mutex_);
  while (!closed_ && (devices_ > 0 || flushes_done_ < flushes_asked_)) {
    changed_.wait_for(lock, kPollPeriod, [this] { return flushes_done_ < flushes_asked_; });
    const uint64_t asked = flushes_asked_;
    const bool hurry = flushes_done_ < asked;
    const bool last = closing_;
    lock.unlock();
    bool broken = false;
    try {
      last ? writer_->close() : writer_->step(hurry);
      if (!last) port_.serve(*writer_, file_, ring_ ? ring_->error() : file_.error());
    } catch (const std::exception&) {
      // What is in the file so far stays good, and reads as recovered.
      capture_.events.close();
      broken = true;
    }
    lock.lock();
    closed_ = last || broken;
    flushes_done_ = asked;
    changed_.notify_all();
  }
  port_.end_serving();
  running_ = false;
  changed_.notify_all();
}

}  // namespace wr::layer
