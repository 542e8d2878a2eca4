#pragma once

// How wr-capture and the layer talk: through one private file, which holds wr-capture's request and then the notes
// that the layer appends in each process. wr-capture keeps it open, so it serves even after $TMPDIR is emptied.

#include <optional>
#include <string>
#include <vector>

#include "trace/settings.hpp"
#include "trace/shared_file.hpp"

namespace wr::trace {

inline constexpr const char* kSessionVariable = "WAYRENDER_SESSION";
inline constexpr const char* kLayerName = "VK_LAYER_WAYRENDER_capture";

enum class OutputKind : uint32_t {
  new_file,     ///< The partial file takes the target's name with its first bytes.
  replacement,  ///< The partial file keeps its name until wr-capture ends.
  pipe,         ///< The first process writes to the path itself.
  device,       ///< Every process writes to the path itself, as suits /dev/null.
};

/// The output that wr-capture has claimed. All paths are absolute.
struct Output {
  OutputKind kind = OutputKind::new_file;
  std::string path;       ///< As the user named it. The files of other processes go beside it.
  std::string target;     ///< Where its symbolic links lead.
  std::string partial;    ///< The empty file that wr-capture made for the first process.
  std::string held_path;  ///< Leads to that file even if it is removed.
  FileIdentity identity;
  uint64_t modified_ns = 0;
  WR_FIELDS(kind, path, target, partial, held_path, identity, modified_ns)
};

/// What --keep-last holds: a length of time or a number of frames, within a size on disk.
struct RingLimits {
  uint64_t ns = 0;
  uint64_t frames = 0;
  uint64_t bytes = uint64_t{1} << 30;
  WR_FIELDS(ns, frames, bytes)

  bool is_on() const { return ns > 0 || frames > 0; }
};

struct Request {
  Output output;  ///< Not used with a ring.
  Settings settings;
  std::string control_folder;  ///< Empty if the capture can't be controlled.
  RingLimits ring;
  bool paused = false;  ///< At first. The control file says how it is now.
  WR_FIELDS(output, settings, control_folder, ring, paused)
};

/// The turn of a process whose claim could not be noted.
inline constexpr uint32_t kUnknownTurn = UINT32_MAX;

/// One process's right to write a capture.
struct OutputClaim {
  Output output;
  uint32_t turn = kUnknownTurn;  ///< How many processes claimed before it. Turn 0 gets the output itself.
};

enum class NoteKind : uint32_t { layer_loaded, device_created, claimed, opened, wrote, write_failed };

struct Note {
  NoteKind kind = NoteKind::layer_loaded;
  uint32_t pid = 0;
  uint32_t turn = kUnknownTurn;  ///< For `opened`, `wrote` and `write_failed`.
  std::string path;              ///< For `opened`.
  FileIdentity identity;         ///< For `opened`.
  uint32_t error = 0;            ///< For `write_failed`: an errno.
  WR_FIELDS(kind, pid, turn, path, identity, error)
};

class Session {
 public:
  /// Starts a session in a private folder. Throws Error if it can't write there.
  Session(const std::string& folder, const Request& request);
  /// Joins the session whose address() this is.
  explicit Session(const std::string& address);

  /// The value for kSessionVariable.
  std::string address() const;
  std::optional<Request> read_request() const;

  /// Takes this process's turn. It does not touch the output's disk, which may be slow.
  OutputClaim claim_output(const Request& request) const;

  void add_note(NoteKind kind) const { add_note(Note{kind}); }
  /// Fills in the process id.
  void add_note(Note note) const;
  std::vector<Note> notes() const;

 private:
  File append(Note note) const;
  std::string contents() const;

  std::string path_;
  std::string held_path_;
  FileIdentity identity_;
  File held_;  // Only in wr-capture: a program may close or reuse any descriptor of the layer's.
};

/// Creates STEM.pidN.wrtrace beside the output, or the next free STEM.pidN-M.wrtrace, and sets `path` to it.
File create_beside(const Output& output, uint32_t pid, std::string& path);

}  // namespace wr::trace
