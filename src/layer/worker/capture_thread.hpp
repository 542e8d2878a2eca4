#pragma once

#include <condition_variable>

#include "layer/events/event_queue.hpp"
#include "layer/worker/output_file.hpp"

namespace wr::layer {

/// The writing thread: it turns the journal into a capture, and never calls Vulkan.
/// It runs only while there is a device, so that it never keeps the process alive.
class CaptureThread {
 public:
  CaptureThread(const trace::Settings& settings, const Matcher& matcher, EventQueue& journal, OutputFile& file,
                Counters& counters, Budget& budget);
  ~CaptureThread();

  void add_device();
  void remove_device();
  /// Asks for a flush now. With `wait`, returns when the file has it, or the disk seems stuck.
  void flush(bool wait);
  void close();

 private:
  struct CaptureWriter;

  void wake();
  void run();

  std::unique_ptr<CaptureWriter> desk_;
  OutputFile& file_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  uint32_t devices_ = 0;
  uint64_t flushes_asked_ = 0;
  uint64_t flushes_done_ = 0;
  bool closing_ = false;
  bool closed_ = false;
};

}  // namespace wr::layer
