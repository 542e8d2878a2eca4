#include "trace/chunk_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <zstd.h>
#include <algorithm>
#include <cstring>

namespace wr::trace {
namespace {

bool is_known(ChunkKind kind) {
  using enum ChunkKind;
  constexpr std::array kKnown{definitions, work, times,  states,   blobs,    shader, readbacks,  dumps, dump_bytes,
                              messages,    host, counts, extracts, compiles, memory, checkpoint, index};
  return std::ranges::find(kKnown, kind) != kKnown.end();
}

std::string tag_of(ChunkKind kind) {
  std::string tag(bytes_of(kind));
  std::ranges::replace_if(
      tag, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return tag;
}

bool within_limits(const ChunkInfo& info) {
  return info.raw_bytes <= kMaxChunkBytes && info.stored_bytes <= ZSTD_compressBound(kMaxChunkBytes);
}

}  // namespace

ChunkFile::ChunkFile(std::string path, Growing)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),  // Opening a pipe would wait for its writer.
      decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) {
    throw Error(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(fmt::format("{} is {}: name a .wrtrace file that wr-capture wrote", path_,
                            S_ISDIR(status.st_mode) ? "a folder" : "not a plain file"));
  }
  size_ = static_cast<uint64_t>(status.st_size);
}

ChunkFile::ChunkFile(std::string path) : ChunkFile(std::move(path), Growing{}) {
  read_header();
  if (!load_index()) scan();

  while (!chunks_.empty() && chunks_.back().kind != ChunkKind::checkpoint) chunks_.pop_back();
  if (chunks_.empty()) {
    throw Error(fmt::format("{} is cut off or damaged before its first checkpoint: capture again", path_));
  }
  refuse_unknown(chunks_);
}

void ChunkFile::refuse_unknown(const std::vector<Chunk>& chunks) const {
  for (const Chunk& chunk : chunks) {
    if (is_known(chunk.kind) || (chunk.flags & kMustUnderstand) == 0) continue;
    throw Error(fmt::format("{} needs '{}' chunks, which Wayrender {} does not know: read it with a later release",
                            path_, tag_of(chunk.kind), version()));
  }
}

void ChunkFile::measure() {
  struct stat status {};
  if (fstat(file_.get(), &status) == 0) size_ = static_cast<uint64_t>(status.st_size);
}

bool ChunkFile::is_removed() const {
  struct stat status {};
  return fstat(file_.get(), &status) == 0 && status.st_nlink == 0;
}

/// Payloads are checked when they are read, so that catching up with a long file costs little.
std::vector<Chunk> ChunkFile::next_group() {
  if (next_group_ == 0) {
    if (size_ < kFirstChunkOffset) return {};
    read_header();
    next_group_ = kFirstChunkOffset;
  }
  std::vector<Chunk> group;
  ChunkHeader header;
  for (auto chunk = fetch_header(next_group_, header); chunk; chunk = fetch_header(chunk->end(), header)) {
    if (group.size() == kMaxChunks) throw Error(fmt::format("{} is past the limit of {} chunks", path_, kMaxChunks));
    group.push_back(*chunk);
    if (chunk->kind != ChunkKind::checkpoint) continue;
    refuse_unknown(group);
    next_group_ = chunk->end();
    return group;
  }
  return {};
}

bool ChunkFile::read_at(uint64_t offset, void* into, size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) return false;
  const ssize_t got = pread(file_.get(), into, bytes, static_cast<off_t>(offset));
  if (got < 0) throw Error(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  return static_cast<size_t>(got) == bytes;
}

void ChunkFile::read_header() {
  if (size_ == 0) throw Error(fmt::format("{} is empty: name a .wrtrace file that wr-capture wrote", path_));
  FileHeader header;
  read_at(0, &header, std::min<size_t>(size_, sizeof header));
  if (header.magic != kMagic) {
    const bool converted = bytes_of(header.magic).find("WRT") != std::string_view::npos;
    throw Error(converted ? fmt::format("{} was damaged, as by a conversion of text: copy it again as binary", path_)
                          : fmt::format("{} is not a capture: name a .wrtrace file that wr-capture wrote", path_));
  }
  if (!read_at(sizeof header, &write_failure_, sizeof write_failure_)) {
    throw Error(fmt::format("{} is cut off inside its header: capture again", path_));
  }
  if (header.container_version != kContainerVersion || header.event_version != kEventVersion) {
    const bool newer = header.container_version > kContainerVersion || header.event_version > kEventVersion;
    throw Error(fmt::format(
        "{} has container version {} and event version {}, but Wayrender {} reads container version {} and event "
        "version {}: {}",
        path_, header.container_version, header.event_version, version(), kContainerVersion, kEventVersion,
        newer ? "read it with a later release" : "no release wrote it, so capture again"));
  }
  if (header.checksum != own_checksum(header)) throw Error(fmt::format("{} has a damaged header", path_));
}

bool ChunkFile::load_index() {
  Trailer trailer;
  if (!read_at(size_ - sizeof trailer, &trailer, sizeof trailer) || trailer.checksum != own_checksum(trailer)) {
    return false;
  }
  const std::optional<Chunk> index = fetch(trailer.index_offset);
  if (!index || index->kind != ChunkKind::index) return false;
  std::vector<Chunk> listed;
  try {
    listed = decode<std::vector<Chunk>>(unpack(*index));
  } catch (const Malformed&) {
    return false;  // It is only a cache.
  }
  uint64_t offset = kFirstChunkOffset;
  for (Chunk& chunk : listed) {
    chunk.offset = offset;
    offset = chunk.end();
  }
  if (offset != trailer.index_offset || listed.size() > kMaxChunks) return false;
  chunks_ = std::move(listed);
  return true;
}

void ChunkFile::scan() {
  for (auto chunk = fetch(kFirstChunkOffset); chunk; chunk = fetch(chunk->end())) {
    if (chunks_.size() == kMaxChunks) throw Error(fmt::format("{} is past the limit of {} chunks", path_, kMaxChunks));
    chunks_.push_back(*chunk);
  }
}

std::optional<Chunk> ChunkFile::fetch_header(uint64_t offset, ChunkHeader& header) const {
  if (!read_at(offset, &header, sizeof header) || header.checksum != own_checksum(header)) return std::nullopt;
  const Chunk chunk{header.info, offset};
  if (!within_limits(chunk)) throw damaged(chunk, "it is past the limit of 64 MiB for a chunk");
  return chunk.end() > size_ ? std::nullopt : std::optional(chunk);
}

std::optional<Chunk> ChunkFile::fetch(uint64_t offset) {
  ChunkHeader header;
  const std::optional<Chunk> chunk = fetch_header(offset, header);
  if (!chunk) return std::nullopt;
  stored_.resize(chunk->stored_bytes);
  if (!read_at(offset + sizeof header, stored_.data(), stored_.size())) return std::nullopt;
  if (checksum(stored_) != header.payload_checksum) return std::nullopt;
  return chunk;
}

std::string_view ChunkFile::unpack(const Chunk& chunk) {
  const std::optional<Chunk> found = fetch(chunk.offset);
  require(found.has_value(), "its checksum is wrong");
  require(static_cast<const ChunkInfo&>(*found) == chunk, "it differs from the index");
  if (raw_.size() < chunk.raw_bytes) raw_.resize(chunk.raw_bytes);
  const size_t size =
      ZSTD_decompressDCtx(decompressor_.get(), raw_.data(), chunk.raw_bytes, stored_.data(), stored_.size());
  require(size == chunk.raw_bytes, "it does not decompress to its stated size");
  return {raw_.data(), size};
}

Error ChunkFile::damaged(const Chunk& chunk, const std::string& why) const {
  return Error{
      fmt::format("{} is damaged in the '{}' chunk at byte {}: {}. To read what comes before, keep that part: "
                  "head -c {} FILE > good.wrtrace",
                  path_, tag_of(chunk.kind), chunk.offset, why, chunk.offset)};
}

}  // namespace wr::trace
