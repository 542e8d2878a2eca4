#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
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

  /// Bytes wait until there is a claim: a process that submits no work leaves no file.
  void open(trace::OutputClaim claim);
  void append(std::string bytes);
  /// What a reader gets once all before this is written.
  void reach(Totals totals);
  /// Runs something else on the file's thread, in its turn.
  void post(std::function<void()> task, Charge charge);
  bool is_behind();
  /// Counts what was given to it so far. Nothing is waited for without a claim.
  uint64_t pieces();
  bool has_written(uint64_t pieces);
  /// The errno that ended the writing, or 0.
  int error() const { return error_; }
  /// Gives up, with false, once the disk has made no progress for this long.
  bool drain(uint64_t patience_ns);
  /// For work that comes after the capture has been closed.
  void add_late(uint64_t work);

 private:
  struct Piece {
    std::string bytes;
    std::optional<Totals> totals;
    Charge charge;
    std::function<void()> task;
  };

  void push(Piece piece);
  void wake();
  void run();
  void write(const Piece& piece);
  void create();
  File open_claimed_file() const;
  void announce_first_bytes();
  bool is_still_ours();
  void note_failure(int error) const;
  void record_failure(int error, Totals missing);

  const trace::Session& session_;
  Budget& budget_;

  std::mutex mutex_;
  std::condition_variable progressed_;
  std::deque<Piece> pieces_;
  trace::OutputClaim claim_;  // Set once, before the thread first runs.
  bool claimed_ = false;
  bool running_ = false;
  uint64_t pieces_given_ = 0;
  uint64_t pieces_done_ = 0;

  // For the thread that runs.
  File file_;
  trace::FileIdentity identity_;
  std::vector<std::string> paths_;  // Where the file may be found again.
  bool has_bytes_ = false;
  std::atomic<int> error_ = 0;
  Totals written_;
  Totals late_;
};

}  // namespace wr::layer
