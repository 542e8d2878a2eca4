#include "trace/control_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <cstdio>

namespace wr::trace {
namespace {

constexpr off_t kOwnerByte = 0;
constexpr off_t kVisitorByte = 1;
constexpr off_t kFirstSlotByte = 2;

static_assert(std::atomic<uint64_t>::is_always_lock_free && sizeof(ControlPage) == size_t{32} << 10);

}  // namespace

bool ControlFile::lock(short type, off_t first, off_t bytes) const {
  const struct flock range { .l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = bytes };
  return fcntl(file_.get(), F_OFD_SETLK, &range) == 0;
}

bool ControlFile::is_locked(off_t byte) const {
  struct flock range {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
  };
  return fcntl(file_.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool ControlFile::open_in(const std::string& folder) {
  file_ = File(open((folder + '/' + kName).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  return static_cast<bool>(file_);
}

bool ControlFile::map() {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0 || status.st_size != sizeof(ControlPage)) return false;
  void* const memory = mmap(nullptr, sizeof(ControlPage), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) return false;
  page_ = static_cast<ControlPage*>(memory);
  return true;
}

void ControlFile::leave() {
  if (page_ != nullptr) munmap(std::exchange(page_, nullptr), sizeof(ControlPage));
  file_ = File();
}

bool ControlFile::create(const std::string& folder, Order first) {
  // It gets its name only once it is locked, or it could be taken for abandoned.
  const std::string path = folder + '/' + kName;
  const std::string early = path + ".new";
  file_ = File(open(early.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // A store into a hole would raise SIGBUS on a full disk.
  if (!file_ || !file_.write_all(std::string(sizeof(ControlPage), '\0')) || !lock(F_WRLCK, kOwnerByte, 1) || !map())
    return false;
  page_->version = ControlPage::kVersion;
  page_->order = first.word();
  return rename(early.c_str(), path.c_str()) == 0;
}

bool ControlFile::visit(const std::string& folder) {
  return open_in(folder) && lock(F_RDLCK, kVisitorByte, 1) && map() && page_->version == ControlPage::kVersion;
}

ControlSlot* ControlFile::join(const std::string& folder) {
  if (open_in(folder) && map() && page_->version == ControlPage::kVersion) {
    // A child that the program forks must not keep the slot alive.
    madvise(page_, sizeof(ControlPage), MADV_DONTFORK);
    for (ControlSlot& slot : page_->slots) {
      if (!lock(F_WRLCK, kFirstSlotByte + (&slot - page_->slots.data()), 1)) continue;
      file_ = File();
      slot.serves = 0;
      slot.member = ControlSlot::kJoining;
      slot.write_error = slot.left_unfinished = slot.flushes_done = 0;
      slot.pid = static_cast<uint64_t>(getpid());
      slot.member = ++page_->members;
      return &slot;
    }
  }
  leave();
  return nullptr;
}

bool ControlFile::take_abandoned(const std::string& folder) { return open_in(folder) && lock(F_WRLCK, 0, 0); }

bool ControlFile::owner_lives() const { return is_locked(kOwnerByte); }

bool ControlFile::lives(const ControlSlot& slot) const {
  return slot.member != 0 && is_locked(kFirstSlotByte + (&slot - page_->slots.data()));
}

std::string ring_folder(const std::string& control_folder, uint64_t member) {
  return control_folder + "/ring-" + std::to_string(member);
}

std::string segment_path(const std::string& ring_folder, uint64_t number) {
  return ring_folder + '/' + std::to_string(number) + ".segment";
}

std::string shader_path(const std::string& ring_folder, const std::string& hex_id) {
  return ring_folder + '/' + hex_id + ".spv";
}

}  // namespace wr::trace
