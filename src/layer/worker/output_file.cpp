#include "layer/worker/output_file.hpp"

#include "layer/base/thread.hpp"
#include "trace/container.hpp"

namespace wr::layer {

void OutputFile::open(std::string path, bool replace) {
  const std::lock_guard lock(mutex_);
  path_ = std::move(path);
  replace_ = replace;
  wake();
}

void OutputFile::append(std::string bytes) {
  Charge charge(budget_, bytes.size() + sizeof(Piece));
  push({std::move(bytes), std::nullopt, std::move(charge)});
}

void OutputFile::reach(Totals totals) { push({{}, totals, Charge(budget_, sizeof(Piece))}); }

void OutputFile::push(Piece piece) {
  const std::lock_guard lock(mutex_);
  pieces_.push_back(std::move(piece));
  if (pieces_.back().totals) wake();
}

/// The thread ends when it has nothing to do, so that it never keeps the process alive.
void OutputFile::wake() {
  if (!running_ && !path_.empty() && !pieces_.empty()) running_ = start_thread<&OutputFile::run>(*this);
}

bool OutputFile::is_behind() {
  const std::lock_guard lock(mutex_);
  return running_ || path_.empty();
}

bool OutputFile::drain(uint64_t patience_ns) {
  std::unique_lock lock(mutex_);
  wake();
  while (running_) {
    const auto moved = [this, before = pieces_done_] { return !running_ || pieces_done_ != before; };
    if (!progressed_.wait_for(lock, std::chrono::nanoseconds(patience_ns), moved)) {
      session_.add_note(trace::NoteKind::write_failed, path_, ETIMEDOUT);
      return false;
    }
  }
  return true;
}

void OutputFile::run() {
  std::unique_lock lock(mutex_);
  while (!pieces_.empty()) {
    {
      const Piece piece = std::move(pieces_.front());
      pieces_.pop_front();
      lock.unlock();
      write(piece);
    }
    lock.lock();
    ++pieces_done_;
    progressed_.notify_all();
  }
  running_ = false;
  progressed_.notify_all();
}

/// A program may close descriptors that it did not open, and the number may since have gone to a file of its own.
bool OutputFile::is_still_ours() {
  struct stat now {};
  if (fstat(file_.get(), &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino) return true;
  file_.release();
  file_ = File(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  return file_ && lseek(file_.get(), 0, SEEK_END) >= 0;
}

void OutputFile::write(const Piece& piece) {
  if (error_ == 0) {
    if (!file_) {
      file_ = File(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (replace_ ? O_TRUNC : O_EXCL), 0666));
      if (file_) fstat(file_.get(), &identity_);
    }
    if (file_ && is_still_ours() && file_.write_all(piece.bytes)) {
      written_ = piece.totals.value_or(written_);
      return;
    }
    error_ = errno;
    session_.add_note(trace::NoteKind::write_failed, path_, error_);
  }
  if (piece.totals)
    record_failure(error_, {piece.totals->submissions - written_.submissions, piece.totals->work - written_.work});
}

void OutputFile::record_failure(int error, Totals missing) {
  const auto failure =
      trace::sealed(trace::WriteFailure{static_cast<uint64_t>(error), missing.submissions, missing.work});
  if (!file_ || !is_still_ours() || lseek(file_.get(), 0, SEEK_END) < static_cast<off_t>(trace::kFirstChunkOffset))
    return;
  [[maybe_unused]] const ssize_t last_resort = pwrite(file_.get(), &failure, sizeof failure, sizeof(trace::FileHeader));
}

void OutputFile::add_late(uint64_t work) {
  const std::lock_guard lock(mutex_);
  if (running_ || error_ != 0) return;
  late_ = {late_.submissions + 1, late_.work + work};
  record_failure(ECANCELED, late_);
}

}  // namespace wr::layer
