#include "trace/shared_file.hpp"

#include <sys/stat.h>
#include <cstdio>

namespace wr::trace {
namespace {

// Far beyond any data, since locks on an SMB share also forbid reading the bytes that they cover.
constexpr off_t kFirstLockByte = off_t{1} << 62;

}  // namespace

std::optional<FileIdentity> identity_of(const File& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

uint64_t modified_ns(const File& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(status.st_mtim.tv_nsec);
}

std::string path_while_held(const File& file) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file.get());
}

File open_same_file(const std::vector<std::string>& paths, const FileIdentity& identity, int flags) {
  int error = ENOENT;
  for (const std::string& path : paths) {
    // Opening another's pipe or device would have effects, so the check comes before as well as after.
    if (identity_of(path) != identity) continue;
    File file(open(path.c_str(), flags | O_CLOEXEC));
    if (!file) error = errno;
    if (identity_of(file) == identity) return file;
  }
  errno = error;
  return File();
}

bool rename_to_free_name(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EINVAL && errno != ENOSYS) return false;
  // NFS lacks that flag, and some other file systems lack hard links too. Creating the name works on all of them.
  if (!File(open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) return false;
  if (rename(from.c_str(), to.c_str()) == 0) return true;
  const int error = errno;
  unlink(to.c_str());
  errno = error;
  return false;
}

// These locks belong to a process, so a child that it forks does not keep the file in use.
LockResult lock_as(const File& file, FileRole role) {
  const struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kFirstLockByte + static_cast<off_t>(role), .l_len = 1
  };
  if (fcntl(file.get(), F_SETLK, &lock) == 0) return LockResult::locked;
  return errno == EAGAIN || errno == EACCES ? LockResult::held_by_another : LockResult::unsupported;
}

bool is_locked_by_another(const File& file) {
  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = kFirstLockByte, .l_len = 2
  };
  return fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace wr::trace
