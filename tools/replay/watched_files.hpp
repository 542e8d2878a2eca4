#pragma once

// The files that a run has read, for --watch. Editors save by renaming as often as by writing, so the paths are asked,
// and not the files that they once led to.

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <thread>

namespace wr::replay {

class WatchedFiles {
 public:
  /// As it is now, so that a save during the run starts another.
  void add(const std::string& path) { versions_.try_emplace(path, version_of(path)); }
  bool empty() const { return versions_.empty(); }

  /// Returns once one has changed, and the editor has finished writing.
  void wait_for_change() {
    constexpr auto kPause = std::chrono::milliseconds(100);
    while (!update()) std::this_thread::sleep_for(kPause);
    do {
      std::this_thread::sleep_for(kPause);
    } while (update());
  }

 private:
  using Version = std::pair<std::filesystem::file_time_type, uintmax_t>;

  static Version version_of(const std::string& path) {
    std::error_code absent;
    return {std::filesystem::last_write_time(path, absent), std::filesystem::file_size(path, absent)};
  }

  bool update() {
    bool changed = false;
    for (auto& [path, version] : versions_) {
      const Version now = version_of(path);
      changed |= now != version;
      version = now;
    }
    return changed;
  }

  std::map<std::string, Version> versions_;
};

}  // namespace wr::replay
