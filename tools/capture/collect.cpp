#include "capture/collect.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "trace/writer.hpp"

namespace wr::capture {
namespace {

using trace::Note;
using trace::NoteKind;

/// What the notes say of one process that submitted work.
struct Submitter {
  uint32_t pid = 0;
  std::string path;  ///< Empty if it opened no file.
  trace::FileIdentity identity;
  bool wrote = false;
  int error = 0;
};

/// In the order in which they first submitted.
std::vector<Submitter> submitters_of(const std::vector<Note>& notes) {
  std::vector<Submitter> submitters;
  for (const Note& note : notes) {
    if (note.kind == NoteKind::claimed) submitters.push_back({note.pid});
    if (note.turn >= submitters.size()) continue;
    Submitter& submitter = submitters[note.turn];
    if (note.kind == NoteKind::opened) submitter = {submitter.pid, note.path, note.identity, false, submitter.error};
    if (note.kind == NoteKind::wrote) submitter.wrote = true;
    if (note.kind == NoteKind::write_failed) submitter.error = static_cast<int>(note.error);
  }
  return submitters;
}

bool has_bytes(const File& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_size > 0;
}

bool is_alive(const Submitter& submitter) { return kill(static_cast<pid_t>(submitter.pid), 0) == 0; }

class Collector {
 public:
  Collector(const Job& job, const trace::Output& output, cli::Claim& claim, uint64_t started_unix_ns, Outcome& outcome)
      : job_(job), claim_(claim), output_(output), started_unix_ns_(started_unix_ns), outcome_(outcome) {}

  void collect_stream(const Submitter& submitter) {
    report_error(submitter, claim_.path());
    outcome_.files.push_back(claim_.path());
  }

  void collect_output(const Submitter& submitter) {
    if (!submitter.path.empty() && submitter.path != output_.path) {
      outcome_.problems.push_back(fmt::format("{} was changed or removed before the first submission", claim_.path()));
      collect_beside(submitter);
      return;
    }
    report_error(submitter, claim_.path());
    if (!ensure_readable(submitter, claim_.file(), claim_.path())) return;
    if (submitter.error != 0 && claim_.kind() == cli::Claim::Kind::replacement) {
      outcome_.warnings.push_back(fmt::format("the old {} stays, since the new capture is not whole", claim_.path()));
      if (claim_.keep_partial()) outcome_.files.push_back(claim_.partial_path());
      return;
    }
    try {
      const cli::Claim::Placement placement = claim_.commit();
      if (placement.path != claim_.path()) {
        outcome_.problems.push_back(
            fmt::format("another file took the name {} while the program ran, so the capture is {}", claim_.path(),
                        placement.path));
      } else if (placement.restored) {
        outcome_.warnings.push_back(claim_.path() + " was removed while the program ran, and has been put back");
      }
      outcome_.files.push_back(placement.path);
    } catch (const Error& error) {
      outcome_.problems.emplace_back(error.what());
      if (claim_.keep_partial()) outcome_.files.push_back(claim_.partial_path());
    }
  }

  void collect_beside(const Submitter& submitter) {
    std::string path = submitter.path;
    File file;
    if (!path.empty()) {
      file = trace::open_same_file({path}, submitter.identity, O_WRONLY);
    } else if (submitter.error == 0 && !is_alive(submitter)) {
      file = trace::create_beside(output_, submitter.pid, path);
    }
    const std::string name =
        path.empty()
            ? fmt::format("the capture of process {}", submitter.pid)
            : (std::filesystem::path(claim_.path()).replace_filename(std::filesystem::path(path).filename())).string();
    report_error(submitter, name);
    if (file) {
      if (ensure_readable(submitter, file, name)) outcome_.files.push_back(name);
    } else if (submitter.error == 0) {
      outcome_.problems.push_back(
          name + (submitter.path.empty() ? " has not been written" : " was removed or replaced while the program ran"));
    }
  }

 private:
  void report_error(const Submitter& submitter, const std::string& name) {
    if (submitter.error == 0) return;
    outcome_.problems.push_back(fmt::format("cannot write all of {}: {}", name, std::strerror(submitter.error)));
  }

  /// A program may die within moments of its first submission, before the layer's thread has written a byte. It then
  /// gets a capture with no work. Any other empty file is a fault, and gives false.
  bool ensure_readable(const Submitter& submitter, const File& file, const std::string& name) {
    // A launcher may end while its child's first bytes are on their way.
    constexpr int kMostWaits = 100;
    for (int waits = 0; waits < kMostWaits && !has_bytes(file) && is_alive(submitter); ++waits) usleep(10'000);
    if (has_bytes(file)) return true;
    if (submitter.error != 0) return false;
    if (submitter.wrote || trace::is_locked_by_another(file)) {
      outcome_.problems.push_back(name + (submitter.wrote ? " was emptied while the program ran" : " is still empty"));
      return false;
    }
    int error = 0;
    const trace::Writer writer([&](const std::string& bytes) { error = file.write_all(bytes) ? error : errno; },
                               {.path = job_.program.front(),
                                .arguments = {job_.program.begin() + 1, job_.program.end()},
                                .pid = submitter.pid,
                                .started_unix_ns = started_unix_ns_,
                                .layer_version = std::string(version()),
                                .settings = job_.settings});
    report_error({.error = error}, name);
    return error == 0;
  }

  const Job& job_;
  cli::Claim& claim_;
  const trace::Output& output_;
  uint64_t started_unix_ns_;
  Outcome& outcome_;
};

trace::OutputKind output_kind(cli::Claim::Kind kind) {
  switch (kind) {
    case cli::Claim::Kind::replacement: return trace::OutputKind::replacement;
    case cli::Claim::Kind::pipe: return trace::OutputKind::pipe;
    case cli::Claim::Kind::device: return trace::OutputKind::device;
    case cli::Claim::Kind::new_file: break;
  }
  return trace::OutputKind::new_file;
}

}  // namespace

trace::Output output_of(const cli::Claim& claim) {
  using std::filesystem::absolute;
  if (claim.is_stream()) return {output_kind(claim.kind()), absolute(claim.path())};
  return {.kind = output_kind(claim.kind()),
          .path = absolute(claim.path()),
          .target = absolute(claim.target()),
          .partial = absolute(claim.partial_path()),
          .held_path = trace::path_while_held(claim.file()),
          .identity = trace::identity_of(claim.file()).value_or(trace::FileIdentity{}),
          .modified_ns = trace::modified_ns(claim.file())};
}

void collect_files(const Job& job, const trace::Output& output, cli::Claim& claim, const std::vector<Note>& notes,
                   uint64_t started_unix_ns, Outcome& outcome) {
  std::vector<Submitter> submitters = submitters_of(notes);
  // With $TMPDIR full there are no notes, but there may be a capture.
  if (submitters.empty() && !claim.is_stream() && has_bytes(claim.file())) submitters.emplace_back();
  Collector collector(job, output, claim, started_unix_ns, outcome);
  for (const Submitter& submitter : submitters) {
    const bool first = &submitter == submitters.data();
    if (output.kind == trace::OutputKind::device || (first && claim.is_stream())) {
      collector.collect_stream(submitter);
    } else if (first) {
      collector.collect_output(submitter);
    } else {
      collector.collect_beside(submitter);
    }
  }
}

}  // namespace wr::capture
