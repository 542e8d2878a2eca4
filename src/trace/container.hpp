#pragma once

// The fixed-size parts of a file, as schemas/container.md specifies them.

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "trace/hash.hpp"
#include "trace/selection.hpp"
#include "trace/version.hpp"

namespace wr::trace {

static_assert(std::endian::native == std::endian::little, "these structures are written as they lie in memory");

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// For a structure whose last field is the checksum of all before it.
template <class T>
uint64_t own_checksum(const T& value) {
  return checksum(bytes_of(value).substr(0, sizeof value - sizeof value.checksum));
}

template <class T>
T sealed(T value) {
  value.checksum = own_checksum(value);
  return value;
}

using Magic = std::array<char, 8>;
/// The line ends and the high bit show a file that went through a text conversion.
inline constexpr Magic kMagic{'\x89', 'W', 'R', 'T', '\r', '\n', '\x1a', '\n'};

struct FileHeader {
  Magic magic = kMagic;
  uint32_t container_version = kContainerVersion;
  uint32_t event_version = kEventVersion;
  uint64_t checksum = 0;
};

/// Follows the header. It is overwritten in place, which a full disk still allows.
struct WriteFailure {
  uint64_t error = 0;  ///< An errno, or 0 while all is well.
  uint64_t submissions = 0;
  uint64_t work = 0;
  uint64_t checksum = 0;
};

inline constexpr uint64_t kFirstChunkOffset = sizeof(FileHeader) + sizeof(WriteFailure);

constexpr uint32_t chunk_tag(std::string_view letters) {
  return std::bit_cast<uint32_t>(std::array{letters[0], letters[1], letters[2], letters[3]});
}

enum class ChunkKind : uint32_t {
  definitions = chunk_tag("defs"),
  work = chunk_tag("work"),       ///< Keys: work ids.
  times = chunk_tag("time"),      ///< Keys: parts.
  states = chunk_tag("stat"),     ///< Keys: work ids.
  blobs = chunk_tag("blob"),      ///< Keys: blob ids.
  shader = chunk_tag("spir"),     ///< Keys: the two halves of its id.
  readbacks = chunk_tag("back"),  ///< Keys: work ids.
  dumps = chunk_tag("dump"),
  dump_bytes = chunk_tag("data"),  ///< Keys: the content and the number of the piece.
  messages = chunk_tag("mesg"),
  host = chunk_tag("host"),
  counts = chunk_tag("cnts"),    ///< Keys: work ids.
  extracts = chunk_tag("xtrc"),  ///< Keys: work ids.
  compiles = chunk_tag("cmpl"),  ///< Keys: host times.
  memory = chunk_tag("memo"),    ///< Keys: host times.
  checkpoint = chunk_tag("ckpt"),
  index = chunk_tag("indx"),
};

inline constexpr uint32_t kMustUnderstand = 1;

/// The keys from `first` up to, but not including, `end`.
struct Keys {
  uint64_t first = 0;
  uint64_t end = 0;
  WR_FIELDS(first, end)

  bool operator==(const Keys&) const = default;
};

struct ChunkInfo {
  ChunkKind kind = ChunkKind::index;
  uint32_t flags = 0;
  uint32_t stored_bytes = 0;
  uint32_t raw_bytes = 0;
  FrameRange frames;
  Keys keys;
  WR_FIELDS(kind, flags, stored_bytes, raw_bytes, frames, keys)

  bool operator==(const ChunkInfo&) const = default;
};

struct ChunkHeader {
  ChunkInfo info;
  uint64_t payload_checksum = 0;
  uint64_t checksum = 0;
};

struct Trailer {
  uint64_t index_offset = 0;
  uint64_t checksum = 0;
};

static_assert(sizeof(FileHeader) == 24 && sizeof(WriteFailure) == 32 && sizeof(ChunkHeader) == 64);
static_assert(sizeof(Trailer) == 16);

}  // namespace wr::trace
