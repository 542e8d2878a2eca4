#pragma once

// The host's clock, and how the layer starts a thread. Any thread may call these, and they own nothing.

#include <pthread.h>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace wr::layer {

inline uint64_t clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

/// Runs `owner.*Body` on a detached thread that takes none of the program's signals.
template <auto Body, class Owner>
bool start_thread(Owner& owner) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto run = [](void* self) -> void* {
    pthread_setname_np(pthread_self(), "wayrender");
    (static_cast<Owner*>(self)->*Body)();
    return nullptr;
  };
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run, &owner) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

}  // namespace wr::layer
