#include "trace/blob_store.hpp"

namespace wr::trace {
namespace {

/// Small, because one detail may need a record from each of many chunks.
constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr size_t kRemembered = (size_t{1} << 16) - 1;

}  // namespace

BlobId BlobStore::keep_if_new(size_t start) {
  const ContentId content = content_id(std::string_view(bytes_).substr(start));
  if (const auto found = recent_.find(content); found != recent_.end()) {
    bytes_.resize(start);
    return found->second;
  }
  BlobId id = 0;
  if (const auto found = older_.find(content); found != older_.end()) {
    bytes_.resize(start);
    id = found->second;
  } else {
    id = unwritten_.end++;
    if (bytes_.size() >= kChunkBytes) flush();
  }
  if (recent_.size() == kRemembered / reduction_) {
    older_.swap(recent_);
    recent_.clear();
  }
  recent_.emplace(content, id);
  return id;
}

void BlobStore::forget() {
  flush();
  first_in_use_ = unwritten_.end;
  recent_.clear();
  older_.clear();
}

void BlobStore::flush() {
  if (bytes_.empty()) return;
  chunks_.write(ChunkKind::blobs, bytes_, unwritten_);
  bytes_.clear();
  unwritten_.first = unwritten_.end;
}

}  // namespace wr::trace
