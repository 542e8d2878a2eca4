#pragma once

#include <unordered_map>

#include "trace/block_reader.hpp"
#include "trace/capture.hpp"
#include "trace/frame_division.hpp"

namespace wr::trace {

struct Capture::Contents {
  struct Blobs {
    std::string bytes;
    std::vector<uint32_t> offsets;  ///< Of each blob, and of the end.
  };

  explicit Contents(const std::string& path);
  static std::vector<BlobId> decode_states(const Chunk& chunk, std::string_view payload);
  static Blobs decode_blobs(const Chunk& chunk, std::string_view payload);

  ChunkFile file;
  Checkpoint totals;
  Definitions definitions;
  std::vector<std::string> warnings;
  BlockReader blocks;
  CachedChunks<std::vector<BlobId>> states;
  CachedChunks<Blobs> blobs;
  CachedChunks<std::vector<Readback>> readbacks;
  std::unordered_map<ContentId, const Chunk*> shaders;
  std::function<void(double)> progress;
};

}  // namespace wr::trace
