#include "range/run_folder.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include "trace/error.hpp"
#include "trace/selection.hpp"

namespace wr::range {

namespace fs = std::filesystem;

RunFolder::RunFolder(const fs::path& folder, const std::vector<std::string>& sides, bool force) {
  claim(folder);
  for (const std::string& side : sides) {
    sides_.push_back(side.empty() ? folder : folder / side);
    if (!side.empty()) claim(sides_.back());
    // A folder is read as the runs of one program, so no capture of an earlier time may stay in it.
    for (const fs::directory_entry& entry : fs::directory_iterator(sides_.back())) {
      const bool ours = matches("run-[0-9]*.wrtrace", entry.path().filename());
      if (!ours && entry.path().extension() != ".wrtrace") continue;
      if (!ours || !force) {
        throw Error(fmt::format("{} exists; choose another folder with -o{}", entry.path().string(),
                                ours ? ", or replace the earlier runs with --force" : ""));
      }
      earlier_.push_back(entry.path());
    }
  }
  staging_.emplace(folder, "choose another folder with -o");
}

/// The kernel drops the lock when its holder dies, so a killed job leaves no claim behind.
void RunFolder::claim(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw Error(fmt::format("cannot make {}: {}; choose another folder with -o", folder.string(), error.message()));
  }
  const File& lock = locks_.emplace_back(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return;
  const char* why = errno == EWOULDBLOCK ? "another wr-bench is writing there" : std::strerror(errno);
  throw Error(fmt::format("cannot claim {}: {}; choose another folder with -o", folder.string(), why));
}

void RunFolder::keep(const std::vector<std::vector<std::string>>& captures) const {
  // The new runs go in first, so that a failure loses none of the earlier ones that they did not replace.
  std::vector<fs::path> left_over = earlier_;
  for (size_t side = 0; side < sides_.size(); ++side) {
    for (size_t run = 0; run < captures[side].size(); ++run) {
      const fs::path kept = sides_[side] / fmt::format("run-{:04}.wrtrace", run + 1);
      std::error_code error;
      fs::rename(captures[side][run], kept, error);
      if (error) throw Error(fmt::format("cannot keep {}: {}; run again", kept.string(), error.message()));
      std::erase(left_over, kept);
    }
  }
  for (const fs::path& path : left_over) fs::remove(path);
}

}  // namespace wr::range
