#pragma once

// The folder that wr-bench keeps its runs in. It is claimed before the first run, and changes only once all are in.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/temporary_folder.hpp"
#include "trace/file.hpp"

namespace wr::range {

class RunFolder {
 public:
  /// `sides` are the subfolders for the commands, or one empty name. Throws Error if another wr-bench holds the folder,
  /// or if it has captures that may not be replaced.
  RunFolder(const std::filesystem::path& folder, const std::vector<std::string>& sides, bool force);

  /// Where new runs wait, on the folder's own file system.
  const std::string& staging() const { return staging_->path(); }
  /// Replaces the earlier runs by these, a list for each side.
  void keep(const std::vector<std::vector<std::string>>& captures) const;

 private:
  void claim(const std::filesystem::path& folder);

  std::vector<std::filesystem::path> sides_;
  std::vector<File> locks_;
  std::vector<std::filesystem::path> earlier_;
  std::optional<capture::TemporaryFolder> staging_;
};

}  // namespace wr::range
