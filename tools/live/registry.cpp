#include "live/registry.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "report/text.hpp"
#include "trace/codec.hpp"

namespace wr::live {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "capture-";
constexpr std::string_view kPartialPrefix = "partial-";

/// Neither TMPDIR nor XDG_RUNTIME_DIR: a service and a login shell differ in both, and a logout removes the latter.
std::string runtime_folder() {
  const char* chosen = std::getenv(kRuntimeVariable);
  const std::string parent = chosen != nullptr && *chosen != '\0' ? fs::absolute(chosen).string() : "/tmp";
  return fmt::format("{}/wayrender-of-{}", parent, geteuid());
}

bool is_private(const std::string& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & 077) == 0;
}

std::vector<std::string> entries_of(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().filename().string().starts_with(prefix)) paths.push_back(at->path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> capture_folders() {
  return is_private(runtime_folder()) ? entries_of(runtime_folder(), kFolderPrefix) : std::vector<std::string>();
}

/// A zombie has ended.
bool process_lives(uint64_t pid) {
  const std::string status = File::contents(fmt::format("/proc/{}/stat", pid));
  const size_t name_end = status.rfind(')');
  return name_end != std::string::npos && status.compare(name_end, 3, ") Z") != 0;
}

std::optional<Description> description_in(const std::string& folder) {
  const std::string bytes = File::contents(folder + "/description");
  try {
    return trace::decode<Description>(bytes);
  } catch (const Error&) {
    return std::nullopt;  // It is not written yet.
  }
}

void remove_unless_locked(const std::string& partial, bool only_if_empty) {
  const File file(open(partial.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || !partial.ends_with(".wr-partial") || trace::is_locked_by_another(file)) return;
  if (!only_if_empty || lseek(file.get(), 0, SEEK_END) == 0) unlink(partial.c_str());
}

void remove_partial_saves(const std::string& folder) {
  for (const std::string& link : entries_of(folder, kPartialPrefix)) {
    if (process_lives(std::strtoull(link.c_str() + link.rfind('-') + 1, nullptr, 10))) continue;
    std::error_code ignored;
    remove_unless_locked(fs::read_symlink(link, ignored), false);
    unlink(link.c_str());
  }
}

/// The program may not have started Vulkan yet, and then holds no lock.
bool program_lives(const std::string& folder) {
  trace::ControlFile control;
  return control.visit(folder) && process_lives(control.page().program_pid);
}

void remove_if_abandoned(const std::string& folder) {
  remove_partial_saves(folder);
  const uint64_t capture_pid = std::strtoull(fs::path(folder).filename().c_str() + kFolderPrefix.size(), nullptr, 10);
  const bool is_own = capture_pid == static_cast<uint64_t>(getpid());
  trace::ControlFile control;
  if (program_lives(folder)) return;
  if (!control.take_abandoned(folder) && (errno != ENOENT || (!is_own && process_lives(capture_pid)))) return;
  std::error_code ignored;
  if (const std::optional<Description> left = description_in(folder); left && !is_own) {
    if (!left->temporary_folder.empty()) fs::remove_all(left->temporary_folder, ignored);
    remove_unless_locked(left->partial, true);
  }
  fs::remove_all(folder, ignored);
  rmdir(runtime_folder().c_str());  // Only if it is empty.
}

Error no_capture_for(uint64_t pid) {
  struct stat status {};
  if (!process_lives(pid) || stat(fmt::format("/proc/{}", pid).c_str(), &status) != 0)
    return Error(fmt::format("there is no process {}: it has ended, or the id is wrong", pid));
  if (status.st_uid != geteuid())
    return Error(fmt::format("process {} belongs to another user: run this as user {}", pid, status.st_uid));
  return Error(fmt::format("process {} is not being captured: start it under wr-capture, with the same {}", pid,
                           kRuntimeVariable));
}

Error cannot_use_runtime_folder(const std::string& why) {
  return Error(fmt::format("cannot use {}: {}; set {} to a writable folder", runtime_folder(), why, kRuntimeVariable));
}

}  // namespace

void remove_abandoned() {
  for (const std::string& folder : capture_folders()) remove_if_abandoned(folder);
}

std::unique_ptr<Running> Running::create(bool paused) {
  const std::string parent = runtime_folder();
  std::string folder;
  do {  // The last capture to end removes the parent.
    if (mkdir(parent.c_str(), 0700) != 0 && errno != EEXIST) throw cannot_use_runtime_folder(std::strerror(errno));
    if (struct stat status{}; !is_private(parent) && lstat(parent.c_str(), &status) == 0 && !is_private(parent))
      throw cannot_use_runtime_folder("it is not private to this user");
    folder = fmt::format("{}/{}{}-XXXXXX", parent, kFolderPrefix, getpid());
    errno = 0;
  } while (mkdtemp(folder.data()) == nullptr && errno == ENOENT);
  if (!is_private(folder)) throw cannot_use_runtime_folder(std::strerror(errno));

  std::unique_ptr<Running> running(new Running);
  running->folder_ = folder;
  running->has_joined_ = true;
  if (!running->control_.create(folder, {.records = !paused})) throw cannot_use_runtime_folder(std::strerror(errno));
  return running;
}

void Running::publish(Description description) {
  description_ = std::move(description);
  const File file(open((folder_ + "/description").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || !file.write_all(trace::encode(description_))) throw cannot_use_runtime_folder(std::strerror(errno));
}

std::unique_ptr<Running> Running::visit(const std::string& folder) {
  std::unique_ptr<Running> running(new Running);
  running->folder_ = folder;
  running->has_joined_ = running->control_.visit(folder);
  const std::optional<Description> description = description_in(folder);
  if (!running->has_joined_ || !description || running->has_ended()) return nullptr;
  running->description_ = *description;
  return running;
}

std::unique_ptr<Running> Running::find(std::optional<uint64_t> pid) {
  remove_abandoned();
  std::vector<std::unique_ptr<Running>> found;
  for (const std::string& folder : capture_folders()) {
    std::unique_ptr<Running> running = visit(folder);
    if (!running) continue;
    const std::vector<trace::ControlSlot*> slots = running->slots();
    const bool is_named = running->description_.capture_pid == pid || running->page().program_pid.load() == pid ||
                          std::ranges::any_of(slots, [&pid](const auto* slot) { return slot->pid == pid; });
    if (!pid || is_named) found.push_back(std::move(running));
  }
  if (found.empty()) throw pid ? no_capture_for(*pid) : Error("no capture is running: start one with wr-capture");
  if (found.size() == 1) return std::move(found.front());
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const auto& running : found)
    names.push_back(fmt::format("{} ({})", running->description_.capture_pid, running->description_.program));
  throw Error(fmt::format("{} captures are running: name one of {}", found.size(), report::join(names, ", ")));
}

Running::~Running() {
  control_.leave();
  if (has_joined_) remove_if_abandoned(folder_);
}

std::vector<trace::ControlSlot*> Running::slots() const {
  std::vector<trace::ControlSlot*> alive;
  for (trace::ControlSlot& slot : page().slots) {
    if (control_.lives(slot)) alive.push_back(&slot);
  }
  std::ranges::sort(alive, {}, [](const trace::ControlSlot* slot) { return slot->member.load(); });
  return alive;
}

bool Running::has_ended() const {
  const uint64_t program = page().program_pid;
  return slots().empty() && (program == 0 ? !control_.owner_lives() : !process_lives(program));
}

std::string Running::file_of(uint64_t pid) const {
  const trace::Session session(description_.session);
  const std::optional<trace::Request> request = session.read_request();
  std::string found;
  for (const trace::Note& note : request ? session.notes() : std::vector<trace::Note>()) {
    if (note.kind != trace::NoteKind::opened || note.pid != pid) continue;
    for (const std::string& path : {request->output.partial, note.path}) {
      if (trace::identity_of(path) == note.identity) found = path;
    }
  }
  return found;
}

PartialNote::PartialNote(const Running& running, const std::string& partial)
    : link_(fmt::format("{}/{}{}", running.folder(), kPartialPrefix, getpid())) {
  std::error_code ignored;
  fs::create_symlink(fs::absolute(partial), link_, ignored);
}

PartialNote::~PartialNote() { unlink(link_.c_str()); }

}  // namespace wr::live
