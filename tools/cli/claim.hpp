#pragma once

// The one way in which a tool writes a file: it claims the name, writes a partial file beside it, and renames that.

#include <optional>
#include <string>

#include "trace/error.hpp"
#include "trace/shared_file.hpp"

namespace wr::cli {

/// The name belongs to another file or process, so another name would do.
struct NameTaken : Error {
  using Error::Error;
};

/// Holds an output's name against every other tool until it is destroyed. Without commit() it leaves nothing behind.
class Claim {
 public:
  enum class Kind { new_file, replacement, pipe, device };

  struct Placement {
    std::string path;       ///< The claimed one, unless another file has taken that name.
    bool restored = false;  ///< The file was removed while it was written, and this is a copy.
  };

  /// Throws NameTaken if the name is in use or exists without `force`, and Error if it can't be written.
  Claim(std::string path, bool force);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  Kind kind() const { return kind_; }
  /// A pipe or a device is written in place, through path(), and needs no commit().
  bool is_stream() const { return kind_ == Kind::pipe || kind_ == Kind::device; }
  const std::string& path() const { return path_; }
  /// Where the path's symbolic links lead. They stay links.
  const std::string& target() const { return target_; }
  const std::string& partial_path() const { return partial_; }
  /// The partial file, open for reading and writing.
  const File& file() const { return file_; }

  /// Gives the partial file its name. Throws Error if it can't, and the old file then stays.
  Placement commit();
  /// Leaves the partial file where it is. False if it is no longer there.
  bool keep_partial();

 private:
  void refuse_existing() const;
  void create_partial();
  bool is_at(const std::string& path) const;
  std::string restore();
  bool replace_target(const std::string& source) const;
  Error failure() const;

  std::string path_;
  bool force_;
  Kind kind_ = Kind::new_file;
  std::string target_;
  std::string partial_;
  File file_;
  std::optional<trace::FileIdentity> old_;
  bool kept_ = false;
};

/// `a.wrtrace` and 2 give `a.2.wrtrace`. Number 0 gives the path itself.
std::string numbered_path(const std::string& path, int number);

}  // namespace wr::cli
