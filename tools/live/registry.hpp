#pragma once

// Where running captures are found. Each has a folder in the user's private runtime folder, with its control file and
// its rings. Whoever leaves last removes it, and after a kill the next tool does.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/control_file.hpp"
#include "trace/session.hpp"

namespace wr::live {

inline constexpr const char* kRuntimeVariable = "WAYRENDER_RUNTIME_DIR";

/// What wr-capture tells other tools of its run. All paths are absolute.
struct Description {
  std::string program;
  uint32_t capture_pid = 0;
  std::string session;  ///< Its address.
  std::string temporary_folder;
  std::string output;   ///< Saved files are named after it.
  std::string partial;  ///< The empty file that claims it.
  bool force = false;
  trace::RingLimits ring;
  WR_FIELDS(program, capture_pid, session, temporary_folder, output, partial, force, ring)
};

/// One running capture, whose folder stays for as long as this lives.
class Running {
 public:
  /// For wr-capture. These throw Error if the runtime folder can't be used.
  static std::unique_ptr<Running> create(bool paused);
  void publish(Description description);

  /// By the id of wr-capture or of a captured process, or else the user's only capture. Throws Error if there is none.
  static std::unique_ptr<Running> find(std::optional<uint64_t> pid);
  /// Null if it has ended.
  static std::unique_ptr<Running> visit(const std::string& folder);

  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  const std::string& folder() const { return folder_; }
  const Description& description() const { return description_; }
  trace::ControlPage& page() const { return control_.page(); }
  /// Of the processes that are alive, in the order in which they joined.
  std::vector<trace::ControlSlot*> slots() const;
  bool has_ended() const;
  /// Without a ring, the file that this process writes. Empty until it has submitted work.
  std::string file_of(uint64_t pid) const;

 private:
  Running() = default;

  std::string folder_;
  Description description_;
  trace::ControlFile control_;
  bool has_joined_ = false;
};

/// Lets the next tool remove a partial file, if this process is killed while it lives.
class PartialNote {
 public:
  PartialNote(const Running& running, const std::string& partial);
  PartialNote(const PartialNote&) = delete;
  PartialNote& operator=(const PartialNote&) = delete;
  ~PartialNote();

 private:
  std::string link_;
};

/// Removes what killed captures and killed tools have left. Call it before claiming any output.
void remove_abandoned();

}  // namespace wr::live
