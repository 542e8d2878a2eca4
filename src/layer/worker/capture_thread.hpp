#pragma once

// The worker: a thread that steps the CaptureWriter and serves the ControlPort, which it owns. It runs only while there
// is a device, so that it never keeps the process alive. Any thread may call the public methods.

#include "layer/control/capture_state.hpp"
#include "layer/worker/control_port.hpp"
#include "layer/worker/ring.hpp"

namespace wr::layer {

class CaptureWriter;

class CaptureThread final : Sink {
 public:
  CaptureThread(CaptureState& capture, OutputFile& file, const trace::Request& request);
  ~CaptureThread() override;

  void add_device();
  void remove_device();
  /// Asks for a flush now. With `wait`, returns when the file has it, or the disk seems stuck.
  void flush(bool wait);
  void close();

 private:
  void append(std::string bytes) override { file_.append(std::move(bytes)); }
  void reach(uint64_t submissions, uint64_t work) override { file_.reach({submissions, work}); }
  bool is_behind() override { return file_.is_behind(); }

  void wake();
  void run();

  CaptureState& capture_;
  OutputFile& file_;
  ControlPort port_;
  std::unique_ptr<Ring> ring_;
  std::unique_ptr<CaptureWriter> writer_;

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
