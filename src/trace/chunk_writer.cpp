#include "trace/chunk_writer.hpp"

#include <zstd.h>

#include "trace/codec.hpp"

namespace wr::trace {
namespace {

constexpr int kCompressionLevel = 1;
/// Past this the index is left out, which keeps the layer's memory flat and costs readers only a scan.
constexpr size_t kMaxIndexBytes = size_t{8} << 20;

}  // namespace

ChunkWriter::ChunkWriter(Sink sink) : sink_(std::move(sink)), compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc();
  begin_file();
}

void ChunkWriter::begin_file() {
  offset_ = kFirstChunkOffset;
  chunks_ = 0;
  index_.clear();
  sink_(std::string(bytes_of(sealed(FileHeader{}))).append(bytes_of(sealed(WriteFailure{}))));
}

void ChunkWriter::write(ChunkKind kind, std::string_view payload, Keys keys, FrameRange frames, uint32_t flags) {
  if (payload.size() > kMaxChunkBytes || chunks_ == kMaxChunks) throw Error("the capture has reached a format limit");
  scratch_.resize(ZSTD_compressBound(payload.size()));
  const size_t stored = ZSTD_compressCCtx(compressor_.get(), scratch_.data(), scratch_.size(), payload.data(),
                                          payload.size(), kCompressionLevel);
  if (ZSTD_isError(stored) != 0) throw Error(ZSTD_getErrorName(stored));
  const std::string_view packed(scratch_.data(), stored);
  const ChunkInfo info{kind, flags, static_cast<uint32_t>(stored), static_cast<uint32_t>(payload.size()), frames, keys};

  std::string chunk;
  chunk.reserve(sizeof(ChunkHeader) + stored);
  chunk.append(bytes_of(sealed(ChunkHeader{info, checksum(packed)}))).append(packed);
  offset_ += chunk.size();
  ++chunks_;
  if (index_.size() < kMaxIndexBytes) Encoder(index_).put(info);
  sink_(std::move(chunk));
}

void ChunkWriter::finish() {
  if (index_.size() >= kMaxIndexBytes) return;
  const Trailer trailer = sealed(Trailer{offset_});
  write(ChunkKind::index, encode(chunks_) + index_, {}, {}, 0);
  sink_(std::string(bytes_of(trailer)));
}

}  // namespace wr::trace
