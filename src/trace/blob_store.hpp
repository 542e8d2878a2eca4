#pragma once

#include <tsl/robin_map.h>

#include "trace/blob_kind.hpp"
#include "trace/chunk_writer.hpp"
#include "trace/codec.hpp"

namespace wr::trace {

/// Writes each distinct state record once. It remembers only recent ones, so its memory is bounded.
class BlobStore {
 public:
  /// It remembers `reduction` times fewer than it can.
  BlobStore(ChunkWriter& chunks, size_t reduction) : chunks_(chunks), reduction_(reduction) {}

  template <class T>
  BlobId add(const T& record) {
    static_assert(kBlobKind<T> != 0);
    const size_t start = bytes_.size();
    bytes_.push_back(kBlobKind<T>);
    Encoder(bytes_).put(record);
    return keep_if_new(start);
  }

  void flush();
  /// From now on no earlier blob is referred to, so that a reader can begin here. Ids go on.
  void forget();
  BlobId first_in_use() const { return first_in_use_; }
  /// False for 0 too.
  bool is_in_use(BlobId id) const { return id >= first_in_use_; }

 private:
  BlobId keep_if_new(size_t start);

  ChunkWriter& chunks_;
  size_t reduction_;
  std::string bytes_;
  Keys unwritten_{1, 1};
  BlobId first_in_use_ = 1;
  tsl::robin_map<ContentId, BlobId> recent_;
  tsl::robin_map<ContentId, BlobId> older_;
};

}  // namespace wr::trace
