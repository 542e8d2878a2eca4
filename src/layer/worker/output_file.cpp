#include "layer/worker/output_file.hpp"

#include "layer/base/thread.hpp"
#include "trace/container.hpp"

namespace wr::layer {

void OutputFile::open(trace::OutputClaim claim) {
  const std::lock_guard lock(mutex_);
  claim_ = std::move(claim);
  claimed_ = true;
  wake();
}

void OutputFile::append(std::string bytes) {
  Charge charge(budget_, bytes.size() + sizeof(Piece));
  push({std::move(bytes), std::nullopt, std::move(charge)});
}

void OutputFile::reach(Totals totals) { push({{}, totals, Charge(budget_, sizeof(Piece))}); }

void OutputFile::post(std::function<void()> task, Charge charge) {
  push({{}, std::nullopt, std::move(charge), std::move(task)});
}

void OutputFile::push(Piece piece) {
  const std::lock_guard lock(mutex_);
  // The header and the first checkpoint go out in one write, so that a sudden death can't leave a file that won't open.
  if (!claimed_ && pieces_.size() == 1 && !pieces_.front().totals && !piece.totals && !piece.task) {
    pieces_.front().bytes += piece.bytes;
    return pieces_.front().charge.add(piece.bytes.size());
  }
  pieces_.push_back(std::move(piece));
  ++pieces_given_;
  if (pieces_.back().totals || pieces_.back().task) wake();
}

/// The thread ends when it has nothing to do, so that it never keeps the process alive.
void OutputFile::wake() {
  if (!running_ && claimed_ && !pieces_.empty()) running_ = start_thread<&OutputFile::run>(*this);
}

bool OutputFile::is_behind() {
  const std::lock_guard lock(mutex_);
  return running_ || !claimed_;
}

uint64_t OutputFile::pieces() {
  const std::lock_guard lock(mutex_);
  return pieces_given_;
}

bool OutputFile::has_written(uint64_t pieces) {
  const std::lock_guard lock(mutex_);
  return !claimed_ || pieces_done_ >= pieces;
}

bool OutputFile::drain(uint64_t patience_ns) {
  std::unique_lock lock(mutex_);
  wake();
  while (running_) {
    const auto moved = [this, before = pieces_done_] { return !running_ || pieces_done_ != before; };
    if (!progressed_.wait_for(lock, std::chrono::nanoseconds(patience_ns), moved)) {
      note_failure(ETIMEDOUT);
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
      piece.task ? piece.task() : write(piece);
    }
    lock.lock();
    ++pieces_done_;
    progressed_.notify_all();
  }
  running_ = false;
  progressed_.notify_all();
}

/// The file that wr-capture made, unless another process or a later capture has it.
File OutputFile::open_claimed_file() const {
  const trace::Output& output = claim_.output;
  File file = trace::open_same_file({output.partial, output.held_path}, output.identity, O_WRONLY);
  const bool unused = file && trace::lock_as(file, trace::FileRole::writer) != trace::LockResult::held_by_another &&
                      lseek(file.get(), 0, SEEK_END) == 0 && trace::modified_ns(file) == output.modified_ns;
  return unused ? std::move(file) : File();
}

/// Leaves `file_` empty, with errno set, if it fails.
void OutputFile::create() {
  const trace::Output& output = claim_.output;
  std::string path = output.path;
  if (output.kind == trace::OutputKind::device || (output.kind == trace::OutputKind::pipe && claim_.turn == 0)) {
    paths_ = {path};
    file_ = File(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  } else {
    paths_ = {output.target, output.partial, output.held_path};
    if (claim_.turn == 0 || claim_.turn == trace::kUnknownTurn) file_ = open_claimed_file();
    if (!file_) {
      file_ = trace::create_beside(output, static_cast<uint32_t>(getpid()), path);
      paths_ = {path};
      if (file_) trace::lock_as(file_, trace::FileRole::writer);
    }
  }
  if (!file_) return;
  identity_ = trace::identity_of(file_).value_or(identity_);
  session_.add_note({.kind = trace::NoteKind::opened, .turn = claim_.turn, .path = path, .identity = identity_});
}

/// A new capture takes its name now, so that it can be read there while it is written, and even if wr-capture is
/// killed. If that fails, wr-capture tries again at the end and reports it.
void OutputFile::announce_first_bytes() {
  has_bytes_ = true;
  const trace::Output& output = claim_.output;
  session_.add_note({.kind = trace::NoteKind::wrote, .turn = claim_.turn});
  if (output.kind == trace::OutputKind::new_file && trace::identity_of(output.partial) == identity_) {
    trace::rename_to_free_name(output.partial, output.target);
  }
}

/// A program may close descriptors that it did not open, and the number may since have gone to a file of its own.
bool OutputFile::is_still_ours() {
  if (trace::identity_of(file_) == identity_) return true;
  file_.release();
  file_ = trace::open_same_file(paths_, identity_, O_WRONLY);
  if (!file_) return false;
  trace::lock_as(file_, trace::FileRole::writer);
  return lseek(file_.get(), 0, SEEK_END) >= 0;
}

void OutputFile::note_failure(int error) const {
  session_.add_note(
      {.kind = trace::NoteKind::write_failed, .turn = claim_.turn, .error = static_cast<uint32_t>(error)});
}

void OutputFile::write(const Piece& piece) {
  if (error_ == 0) {
    if (!file_) create();
    if (file_ && is_still_ours() && file_.write_all(piece.bytes)) {
      if (!has_bytes_ && !piece.bytes.empty()) announce_first_bytes();
      written_ = piece.totals.value_or(written_);
      return;
    }
    error_ = errno;
    note_failure(error_);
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
