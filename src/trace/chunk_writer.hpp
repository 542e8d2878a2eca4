#pragma once

#include <functional>
#include <memory>
#include <string>

#include "trace/container.hpp"

struct ZSTD_CCtx_s;

namespace wr::trace {

/// Takes a file's bytes, in order.
using Sink = std::function<void(std::string)>;

/// Frames payloads as compressed chunks, between the file's header and its index.
class ChunkWriter {
 public:
  explicit ChunkWriter(Sink sink);

  void write(ChunkKind kind, std::string_view payload, Keys keys = {}, FrameRange frames = {},
             uint32_t flags = kMustUnderstand);
  void finish();
  /// Begins another file, with its header.
  void begin_file();

 private:
  Sink sink_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::string scratch_;
  uint64_t offset_ = kFirstChunkOffset;
  uint64_t chunks_ = 0;
  std::string index_;
};

}  // namespace wr::trace
