#pragma once

// An Executor in a child process, so that a shader that crashes or hangs costs only that process. The next request
// starts another. The parent never loads a driver, so it can always fork.

#include <sys/types.h>

#include "replay/executor.hpp"

namespace wr::replay {

/// A launch could not run. The status is `invalid`, `crashed` or `timeout`.
struct LaunchFailure : Error {
  LaunchFailure(analysis::VariantStatus how, const std::string& message) : Error(message), status(how) {}
  analysis::VariantStatus status;
};

class ExecutorProcess {
 public:
  ExecutorProcess(const Kernel& kernel, ExecutorOptions options);
  ExecutorProcess(const ExecutorProcess&) = delete;
  ExecutorProcess& operator=(const ExecutorProcess&) = delete;
  ~ExecutorProcess();

  // These are Executor's. Each throws LaunchFailure, or a plain Error if the device can't hold the kernel at all.
  // An id keeps its launch until it is unloaded.
  Loaded load(uint32_t id, const Launch& launch, uint32_t record_bytes = 0);
  void unload(uint32_t id);
  std::string run(uint32_t id, uint32_t altered_ranges = 0);
  std::vector<uint32_t> find_overruns(uint32_t id);
  RunTimes time(uint32_t id, uint32_t runs, bool flushed);

  /// Ends the child, if there is one, and returns its status as waitpid gives it.
  int stop();

  /// By region, as the last `run` left them. Only those that have an output are filled in.
  std::vector<std::string_view> outputs() const;

  double timeout_seconds = 600;  ///< For each request.
  trace::Device device;          ///< This and the warnings are known after the first `load`.
  std::vector<std::string> warnings;

 private:
  struct Request;
  struct Reply;
  struct Known {
    Launch launch;
    uint32_t record_bytes = 0;
    Loaded loaded;
    bool is_loaded = false;
    bool was_timed = false;  ///< Since it was loaded.
  };

  void start();
  [[noreturn]] void serve(int socket) const;
  Reply ask(const Request& request);
  Reply receive(double seconds);
  Loaded ensure_loaded(uint32_t id);

  const Kernel& kernel_;
  ExecutorOptions options_;
  ShaderNeeds needs_;
  std::map<uint32_t, Known> launches_;
  std::span<char> shared_;
  std::vector<char*> places_;
  pid_t child_ = -1;
  int socket_ = -1;
};

}  // namespace wr::replay
