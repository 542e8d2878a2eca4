#include "cli/claim.hpp"

#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <cstring>
#include <filesystem>

#include "trace/capture.hpp"

namespace wr::cli {
namespace {

namespace fs = std::filesystem;
using trace::FileRole;
using trace::identity_of;
using trace::LockResult;

constexpr int kMostLinks = 40;
constexpr size_t kLongestKeptName = 200;  // Leaves room for the suffixes within a name's 255 bytes.

/// Follows links even to a file that does not exist yet.
std::string follow_links(fs::path path) {
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

std::string partial_name(const fs::path& target) {
  std::string name = target.filename();
  if (name.size() > kLongestKeptName) {
    name = fmt::format("{}-{:x}", name.substr(0, kLongestKeptName), std::hash<std::string>()(name));
  }
  return target.parent_path() / (name + ".wr-partial");
}

bool holds_capture(const File& file) {
  std::string start(64, '\0');
  return pread(file.get(), start.data(), start.size(), 0) > 0 && trace::Capture::has_magic(start);
}

bool is_in_use(const std::string& path) {
  return trace::is_locked_by_another(File(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
}

NameTaken in_use(const std::string& path) {
  return NameTaken(fmt::format("{} is being written by another process: choose another path", path));
}

bool copy_contents(const File& from, const File& to) {
  off_t offset = 0;
  ssize_t sent = 0;
  while ((sent = sendfile(to.get(), from.get(), &offset, size_t{1} << 30)) > 0) {
  }
  return sent == 0;
}

}  // namespace

Claim::Claim(std::string path, bool force) : path_(std::move(path)), force_(force), target_(follow_links(path_)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || path_.empty())) throw failure();
  if (exists && S_ISDIR(status.st_mode))
    throw Error(fmt::format("cannot write {}: it is a folder; name a file", path_));
  // Nothing is overwritten in a pipe or in a device such as /dev/null.
  if (!S_ISFIFO(status.st_mode) && !S_ISCHR(status.st_mode)) refuse_existing();
  if (exists && access(path_.c_str(), W_OK) != 0) throw failure();
  if (exists && S_ISCHR(status.st_mode)) {
    kind_ = Kind::device;
    return;
  }

  partial_ = partial_name(target_);
  const bool has_name = identity_of(target_) == identity_of(path_);  // /dev/fd/N may lead to a file with none.
  if (exists && (!S_ISREG(status.st_mode) || !has_name)) {
    kind_ = Kind::pipe;
    // A named pipe is claimed too, since the bytes of two writers would mix.
    if (has_name && access(fs::absolute(target_).parent_path().c_str(), W_OK) == 0) create_partial();
    return;
  }

  create_partial();
  try {
    // Until now another tool could still have put its file there.
    refuse_existing();
    if (stat(target_.c_str(), &status) != 0) return;
    if (is_in_use(target_)) throw in_use(path_);
  } catch (const Error&) {
    unlink(partial_.c_str());
    throw;
  }
  kind_ = Kind::replacement;
  old_ = trace::FileIdentity{status.st_dev, status.st_ino};
  // A private file stays private. Only root can keep another user's ownership.
  [[maybe_unused]] const int owned = fchown(file_.get(), status.st_uid, status.st_gid);
  fchmod(file_.get(), status.st_mode & 0777);
}

Claim::~Claim() {
  if (!kept_ && is_at(partial_)) unlink(partial_.c_str());
}

Error Claim::failure() const {
  return Error(fmt::format("cannot write {}: {}; choose another path", path_, std::strerror(errno)));
}

bool Claim::is_at(const std::string& path) const { return file_ && identity_of(path) == identity_of(file_); }

void Claim::refuse_existing() const {
  struct stat status {};
  if (force_ || lstat(path_.c_str(), &status) != 0) return;
  if (is_in_use(path_)) throw in_use(path_);
  throw NameTaken(fmt::format("{} exists: choose another path, or replace it with --force", path_));
}

void Claim::create_partial() {
  while (true) {
    file_ = File(open(partial_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    const bool created = static_cast<bool>(file_);
    if (!created) {
      if (errno != EEXIST) throw failure();
      file_ = File(open(partial_.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
      if (!file_ && errno == ENOENT) continue;
    }
    const LockResult lock = trace::lock_as(file_, FileRole::claimant);
    if (lock == LockResult::held_by_another || trace::is_locked_by_another(file_)) throw in_use(path_);
    if (file_ && !is_at(partial_)) continue;  // Its owner removed it before the lock was ours.
    if (created) return;

    // The tool that made it has died.
    if (holds_capture(file_) && !force_) {
      throw NameTaken(fmt::format("{} holds an interrupted capture: rename it, or discard it with --force", partial_));
    }
    if (lock == LockResult::unsupported || unlink(partial_.c_str()) != 0) {
      throw NameTaken(fmt::format("{} claims {}: remove it if nothing is writing it", partial_, path_));
    }
  }
}

/// Copies the open file, which has lost its name, to a new one. Returns the copy's path.
std::string Claim::restore() {
  std::string path = partial_ + "-XXXXXX";
  File copy(mkostemp(path.data(), O_CLOEXEC));
  struct stat status {};
  if (copy && copy_contents(file_, copy) && fstat(file_.get(), &status) == 0) {
    fchmod(copy.get(), status.st_mode & 0777);
    file_ = std::move(copy);
    return path;
  }
  const int error = errno;
  if (copy) unlink(path.c_str());
  throw Error(fmt::format("{} was removed while it was written, and can't be put back: {}", path_, strerror(error)));
}

bool Claim::replace_target(const std::string& source) const {
  // A network disk may say only now that it is full.
  if (fdatasync(file_.get()) != 0 && errno != EINVAL) return false;
  if (rename(source.c_str(), target_.c_str()) == 0) return true;
  if (errno != EBUSY) return false;
  // A file that is mounted into a container can only be written in place.
  const File mounted(open(target_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return mounted && copy_contents(file_, mounted) && unlink(source.c_str()) == 0;
}

Claim::Placement Claim::commit() {
  if (is_stream() || is_at(target_)) return {path_};
  const bool restored = !is_at(partial_);
  if (restored) partial_ = restore();
  // Once the claim was removed, the file under this name may be another tool's.
  if (force_ && identity_of(target_) && (!restored || identity_of(target_) == old_)) {
    if (!replace_target(partial_)) throw failure();
    return {path_, restored};
  }
  for (int number = 0;; ++number) {
    const std::string path = numbered_path(target_, number);
    if (trace::rename_to_free_name(partial_, path)) return {number == 0 ? path_ : path, restored};
    if (errno != EEXIST) throw failure();
  }
}

bool Claim::keep_partial() { return kept_ = is_at(partial_); }

std::string numbered_path(const std::string& path, int number) {
  if (number == 0) return path;
  return fs::path(path).replace_extension(std::to_string(number) + fs::path(path).extension().string());
}

}  // namespace wr::cli
