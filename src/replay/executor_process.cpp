#include "replay/executor_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "trace/codec.hpp"

namespace wr::replay {
namespace {

using analysis::VariantStatus;

constexpr double kStartSeconds = 600;

bool send_message(int socket, const std::string& payload) {
  const std::string bytes = std::string(trace::bytes_of(uint64_t{payload.size()})) + payload;
  for (size_t sent = 0; sent < bytes.size();) {
    const ssize_t size = TEMP_FAILURE_RETRY(send(socket, &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL));
    if (size <= 0) return false;
    sent += static_cast<size_t>(size);
  }
  return true;
}

/// Nothing if the other process has gone.
std::optional<std::string> receive_message(int socket) {
  const auto fill = [socket](char* bytes, size_t wanted) {
    for (size_t got = 0; got < wanted;) {
      const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, bytes + got, wanted - got, 0));
      if (size <= 0) return false;
      got += static_cast<size_t>(size);
    }
    return true;
  };
  uint64_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof size) || size > trace::kMaxDecodedBytes) return std::nullopt;
  std::string payload(size, '\0');
  return fill(payload.data(), size) ? std::optional(std::move(payload)) : std::nullopt;
}

}  // namespace

struct ExecutorProcess::Request {
  enum class Kind : uint32_t { load, unload, run, find_overruns, time };

  Kind kind = Kind::load;
  uint32_t id = 0;
  uint32_t count = 0;  ///< The record's bytes, the altered ranges, or the runs.
  bool flag = false;   ///< Whether caches are flushed.
  Launch launch;
  WR_FIELDS(kind, id, count, flag, launch)
};

struct ExecutorProcess::Reply {
  std::string error;
  bool is_lost = false;
  trace::Device device;
  std::vector<std::string> warnings;
  Loaded loaded;
  std::string record;
  std::vector<uint32_t> overruns;
  RunTimes times;
  WR_FIELDS(error, is_lost, device, warnings, loaded, record, overruns, times)
};

ExecutorProcess::ExecutorProcess(const Kernel& kernel, ExecutorOptions options)
    : kernel_(kernel), options_(std::move(options)) {
  size_t total = 1;
  for (const std::string& bytes : kernel.before) total += bytes.size();
  void* const memory = mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw Error(fmt::format("no memory for {} bytes of output: {}", total, std::strerror(errno)));
  shared_ = {static_cast<char*>(memory), total};
  char* next = shared_.data();
  for (const std::string& bytes : kernel.before) places_.push_back(std::exchange(next, next + bytes.size()));
}

ExecutorProcess::~ExecutorProcess() {
  stop();
  munmap(shared_.data(), shared_.size());
}

void ExecutorProcess::serve(int socket) const {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // A driver or a layer may print, and standard output is the report's.
  std::optional<Executor> executor;
  const auto answer = [socket](const auto& work) {
    Reply reply;
    try {
      work(reply);
    } catch (const std::exception& error) {
      reply.error = error.what();
      reply.is_lost = dynamic_cast<const DeviceLost*>(&error) != nullptr;
    }
    std::fflush(stdout);
    send_message(socket, trace::encode(reply));
  };
  answer([&](Reply& reply) {
    reply.device = executor.emplace(kernel_, options_, needs_).device().record;
    reply.warnings = executor->device().warnings;
  });
  while (const std::optional<std::string> message = receive_message(socket)) {
    answer([&](Reply& reply) {
      const auto request = trace::decode<Request>(*message);
      switch (request.kind) {
        case Request::Kind::load:
          reply.loaded = executor.value().load(request.id, request.launch, request.count);
          break;
        case Request::Kind::unload: executor.value().unload(request.id); break;
        case Request::Kind::run: reply.record = executor.value().run(request.id, request.count, places_); break;
        case Request::Kind::find_overruns: reply.overruns = executor.value().find_overruns(request.id); break;
        case Request::Kind::time: reply.times = executor.value().time(request.id, request.count, request.flag); break;
      }
    });
  }
  _exit(0);
}

void ExecutorProcess::start() {
  std::array<int, 2> ends{-1, -1};
  std::fflush(stdout);
  child_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (child_ < 0) throw Error(fmt::format("no process could be started for the replay: {}", std::strerror(errno)));
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) serve(ends[1]);
  socket_ = ends[0];
  try {
    Reply reply = receive(kStartSeconds);
    device = std::move(reply.device);
    warnings = std::move(reply.warnings);
  } catch (const LaunchFailure& failure) {
    stop();
    throw Error(failure.what());
  }
}

int ExecutorProcess::stop() {
  int status = 0;
  if (child_ < 0) return status;
  kill(child_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child_, &status, 0));
  child_ = -1;
  close(std::exchange(socket_, -1));
  for (auto& [id, known] : launches_) known.is_loaded = known.was_timed = false;
  return status;
}

ExecutorProcess::Reply ExecutorProcess::receive(double seconds) {
  pollfd ready{socket_, POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&ready, 1, static_cast<int>(std::min<double>(seconds * 1000, INT32_MAX)))) == 0) {
    stop();
    throw LaunchFailure(VariantStatus::timeout, fmt::format("it did not finish in {:.3g} s; see --timeout", seconds));
  }
  const std::optional<std::string> message = receive_message(socket_);
  if (!message) {
    const int status = stop();
    throw LaunchFailure(VariantStatus::crashed,
                        WIFSIGNALED(status) ? fmt::format("the driver crashed: {}", strsignal(WTERMSIG(status)))
                                            : fmt::format("the driver exited with status {}", WEXITSTATUS(status)));
  }
  auto reply = trace::decode<Reply>(*message);
  if (reply.is_lost) stop();
  if (!reply.error.empty())
    throw LaunchFailure(reply.is_lost ? VariantStatus::crashed : VariantStatus::invalid, reply.error);
  return reply;
}

ExecutorProcess::Reply ExecutorProcess::ask(const Request& request) {
  send_message(socket_, trace::encode(request));  // If the child has gone, receiving says how.
  return receive(timeout_seconds);
}

Loaded ExecutorProcess::ensure_loaded(uint32_t id) {
  if (child_ < 0) start();
  Known& known = launches_.at(id);
  if (!known.is_loaded) known.loaded = ask({Request::Kind::load, id, known.record_bytes, false, known.launch}).loaded;
  known.is_loaded = true;
  return known.loaded;
}

Loaded ExecutorProcess::load(uint32_t id, const Launch& launch, uint32_t record_bytes) {
  // A device's features are fixed, so a shader that needs more gets a new one.
  if (needs_.add(launch.spirv)) stop();
  launches_.try_emplace(id, Known{launch, record_bytes});
  return ensure_loaded(id);
}

void ExecutorProcess::unload(uint32_t id) {
  const auto node = launches_.extract(id);
  if (node && node.mapped().is_loaded) ask({Request::Kind::unload, id});
}

std::string ExecutorProcess::run(uint32_t id, uint32_t altered_ranges) {
  ensure_loaded(id);
  return ask({Request::Kind::run, id, altered_ranges}).record;
}

std::vector<uint32_t> ExecutorProcess::find_overruns(uint32_t id) {
  ensure_loaded(id);
  return ask({Request::Kind::find_overruns, id}).overruns;
}

RunTimes ExecutorProcess::time(uint32_t id, uint32_t runs, bool flushed) {
  ensure_loaded(id);
  // Some drivers compile at the first dispatch, which must not be timed.
  if (!std::exchange(launches_.at(id).was_timed, true)) ask({Request::Kind::time, id, 1, flushed});
  return ask({Request::Kind::time, id, runs, flushed}).times;
}

std::vector<std::string_view> ExecutorProcess::outputs() const {
  std::vector<std::string_view> regions;
  regions.reserve(places_.size());
  for (size_t region = 0; region < places_.size(); ++region)
    regions.emplace_back(places_[region], kernel_.before[region].size());
  return regions;
}

}  // namespace wr::replay
