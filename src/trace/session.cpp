#include "trace/session.hpp"

#include <fcntl.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "trace/codec.hpp"

namespace wr::trace {
namespace {

constexpr std::string_view kCaptureSuffix = ".wrtrace";

std::string read_from_start(const File& file) {
  std::string bytes;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0;
       (got = pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(bytes.size()))) > 0;) {
    bytes.append(buffer.data(), static_cast<size_t>(got));
  }
  return bytes;
}

/// The notes that follow the request.
std::vector<Note> parse_notes(std::string_view rest) {
  std::vector<Note> notes;
  try {
    while (true) {
      const uint64_t length = take_varint(rest);
      take_bytes(rest, length);
      if (rest.empty()) break;
      notes.push_back(decode<Note>(rest));
    }
  } catch (const Error&) {
    return notes;  // A full disk has cut the last note.
  }
  return notes;
}

}  // namespace

Session::Session(const std::string& folder, const Request& request)
    : path_(folder + "/session"), held_(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) {
  if (!held_ || !held_.write_all(encode(request))) {
    throw Error("cannot write in " + folder + ": " + strerror(errno) + "; set TMPDIR to a writable folder");
  }
  held_path_ = path_while_held(held_);
  identity_ = identity_of(held_).value_or(FileIdentity{});
}

std::string Session::address() const {
  return std::to_string(identity_.device) + ':' + std::to_string(identity_.inode) + ':' + held_path_ + ':' + path_;
}

Session::Session(const std::string& address) {
  size_t start = 0;
  const auto next_field = [&] {
    const size_t end = std::min(address.find(':', start), address.size());
    const size_t first = std::exchange(start, std::min(end + 1, address.size()));
    return address.substr(first, end - first);
  };
  identity_.device = std::strtoull(next_field().c_str(), nullptr, 10);
  identity_.inode = std::strtoull(next_field().c_str(), nullptr, 10);
  held_path_ = next_field();
  path_ = address.substr(start);
}

std::string Session::contents() const {
  return held_ ? read_from_start(held_) : read_from_start(open_same_file({path_, held_path_}, identity_, O_RDONLY));
}

std::optional<Request> Session::read_request() const {
  const std::string bytes = contents();
  return bytes.empty() ? std::nullopt : std::optional(decode<Request>(bytes));
}

/// Returns the file, positioned after the note, or no file if the note was not written.
File Session::append(Note note) const {
  note.pid = static_cast<uint32_t>(getpid());
  File file = open_same_file({path_, held_path_}, identity_, O_RDWR | O_APPEND);
  return file && file.write_all(encode(note)) ? std::move(file) : File();
}

void Session::add_note(Note note) const { append(std::move(note)); }

OutputClaim Session::claim_output(const Request& request) const {
  const File file = append({NoteKind::claimed});
  if (!file) return {request.output};
  // Appending is atomic, so the order of the notes settles the order of the processes.
  const std::string so_far = read_from_start(file).substr(0, static_cast<size_t>(lseek(file.get(), 0, SEEK_CUR)));
  const auto claims = std::ranges::count(parse_notes(so_far), NoteKind::claimed, &Note::kind);
  return {request.output, claims > 0 ? static_cast<uint32_t>(claims - 1) : kUnknownTurn};
}

std::vector<Note> Session::notes() const { return parse_notes(contents()); }

File create_beside(const Output& output, uint32_t pid, std::string& path) {
  std::string stem = output.path;
  if (stem.ends_with(kCaptureSuffix)) stem.resize(stem.size() - kCaptureSuffix.size());
  stem += ".pid" + std::to_string(pid);
  // A process keeps its id across exec, and containers give the same ids to every run.
  for (int attempt = 1;; ++attempt) {
    path = stem + (attempt > 1 ? "-" + std::to_string(attempt) : "") + std::string(kCaptureSuffix);
    File file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file || errno != EEXIST) return file;
  }
}

}  // namespace wr::trace
