#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/codec.hpp"
#include "trace/container.hpp"
#include "trace/file.hpp"

struct ZSTD_DCtx_s;

namespace wr::trace {

struct Chunk : ChunkInfo {
  uint64_t offset = 0;

  uint64_t end() const { return offset + sizeof(ChunkHeader) + stored_bytes; }
};

/// The chunks of a file up to its last checkpoint, found through the index or else by a scan.
class ChunkFile {
 public:
  explicit ChunkFile(std::string path);

  /// A file that is being written is only opened, and `chunks` stays empty.
  struct Growing {};
  ChunkFile(std::string path, Growing);
  /// Takes note of how long the file is by now.
  void measure();
  /// The chunks from the last call's up to the next checkpoint, or none if that is not written yet.
  std::vector<Chunk> next_group();
  bool is_removed() const;

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  const WriteFailure& write_failure() const { return write_failure_; }
  bool write_failure_is_damaged() const { return write_failure_.checksum != own_checksum(write_failure_); }

  /// Passes the payload, which lasts until the next call, to `use`. What is Malformed in it is reported with its place.
  template <class Use>
  auto with_payload(const Chunk& chunk, Use&& use) {
    try {
      return use(unpack(chunk));
    } catch (const Malformed& fault) {
      throw damaged(chunk, fault.what());
    }
  }

  template <class T>
  T read(const Chunk& chunk) {
    return with_payload(chunk, [](std::string_view payload) { return decode<T>(payload); });
  }

  Error damaged(const Chunk& chunk, const std::string& why) const;

 private:
  bool read_at(uint64_t offset, void* into, size_t bytes) const;
  void read_header();
  bool load_index();
  void scan();
  void refuse_unknown(const std::vector<Chunk>& chunks) const;
  std::optional<Chunk> fetch_header(uint64_t offset, ChunkHeader& header) const;
  /// Leaves the chunk's verified, still compressed payload in `stored_`.
  std::optional<Chunk> fetch(uint64_t offset);
  std::string_view unpack(const Chunk& chunk);

  std::string path_;
  File file_;
  uint64_t size_ = 0;
  uint64_t next_group_ = 0;
  WriteFailure write_failure_;
  std::vector<Chunk> chunks_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::string stored_;
  std::string raw_;
};

}  // namespace wr::trace
