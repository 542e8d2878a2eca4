#pragma once

// All that the viewer can ask. Each question is made together with the command line that gives the same answer.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"
#include "trace/settings.hpp"

namespace wr::viewer {

/// Told the share that is done. It throws once the answer is no longer wanted.
using Progress = std::function<void(double)>;
/// The report is valid only during the call.
using UseReport = std::function<void(const report::Report&)>;

struct Query {
  std::vector<std::string> arguments;
  /// Opens its own files, so any thread may call it.
  std::function<void(const Progress&, const UseReport&)> read;

  /// Quoted for a POSIX shell.
  std::string command_line() const;
  /// What the command prints into a pipe. Throws Error if that is too much for a clipboard.
  std::string output(const Progress& progress) const;
};

/// Some frames of a capture, by default all.
struct Source {
  std::string path;
  FrameRange frames;
  std::optional<trace::Selector> frame_boundary;

  /// The same capture, with all its frames.
  Source whole() const { return {path, {}, frame_boundary}; }
};

struct Comparing {
  std::string base;
  std::string by;  ///< Empty leaves it to a baseline document.
  std::string metric;
  bool allow_changed = false;
  bool allow_environment = false;
};

struct DumpChoice {
  uint64_t work = 0;
  std::string binding;  ///< Empty for the list of all.
  std::string when = "after";
  std::string type;  ///< Empty for the resource's own.
};

/// Throws Error, with the valid choices, unless the capture has some of the frames, and the work.
void require_selection(const Source& source, std::optional<uint64_t> work);

// These four are of the whole capture, whichever frames are selected.
Query summary_query(const Source& source);
Query detail_query(const Source& source, uint64_t work);
Query messages_query(const Source& source);
/// With no pipeline, of all.
Query lint_query(const Source& source, const std::string& pipeline = {});

Query frames_query(const Source& source);
Query work_query(const Source& source);
Query timeline_query(const Source& source);
Query range_query(const Source& source, const std::string& by);
Query compare_query(const Source& head, const Comparing& how);
/// Its document is one string: the shader.
Query shader_query(const std::string& path, const std::string& shader, const std::string& language);
Query lines_query(const std::string& path, const std::string& shader);
Query dump_query(const std::string& path, const DumpChoice& choice);

/// The id of the longest work of a scope or a pipeline, if it has timed work.
std::optional<uint64_t> longest_work(const Source& source, bool scope, const std::string& name,
                                     const Progress& progress);

struct DumpPicture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::string rgba;
  std::string scale;  ///< What the colours mean.
};
DumpPicture dump_picture(const std::string& path, const DumpChoice& choice);

/// Replaces the file with what the query's command prints.
void save_output(const Query& query, const std::string& path, const Progress& progress);

}  // namespace wr::viewer
