#pragma once

#include <sys/stat.h>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "layer/base/budget.hpp"
#include "trace/file.hpp"
#include "trace/session.hpp"

namespace wr::layer {

/// Writes on a thread of its own, so that a slow disk holds up nothing but itself. After a failure it only counts.
class OutputFile {
 public:
  struct Totals {
    uint64_t submissions = 0;
    uint64_t work = 0;
  };

  OutputFile(const trace::Session& session, Budget& budget) : session_(session), budget_(budget) {}

  /// Bytes wait until there is a path: a process that submits no work leaves no file.
  void open(std::string path, bool replace);
  void append(std::string bytes);
  /// What a reader gets once all before this is written.
  void reach(Totals totals);
  bool is_behind();
  /// Gives up, with false, once the disk has made no progress for this long.
  bool drain(uint64_t patience_ns);
  /// For work that comes after the capture has been closed.
  void add_late(uint64_t work);

 private:
  struct Piece {
    std::string bytes;
    std::optional<Totals> totals;
    Charge charge;
  };

  void push(Piece piece);
  void wake();
  void run();
  void write(const Piece& piece);
  bool is_still_ours();
  void record_failure(int error, Totals missing);

  const trace::Session& session_;
  Budget& budget_;

  std::mutex mutex_;
  std::condition_variable progressed_;
  std::deque<Piece> pieces_;
  std::string path_;
  bool replace_ = false;
  bool running_ = false;
  uint64_t pieces_done_ = 0;

  // For the thread that runs.
  File file_;
  struct stat identity_ {};
  int error_ = 0;
  Totals written_;
  Totals late_;
};

}  // namespace wr::layer
