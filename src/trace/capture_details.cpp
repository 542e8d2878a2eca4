// The parts of a capture that statistics never unpack.

#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "trace/blob_kind.hpp"
#include "trace/capture_contents.hpp"

namespace wr::trace {
namespace {

Error missing(const Capture& capture, const char* what, uint64_t id) {
  return Error{fmt::format("{} is damaged: {} {} is missing", capture.path(), what, id)};
}

struct DescriptorWalk {
  const Capture& capture;
  uint64_t first;
  uint64_t end;
  const std::function<bool(uint32_t, const Descriptor&)>& visit;

  bool node(BlobId id, uint32_t height, uint64_t base) const {
    const auto stored = capture.blob<DescriptorNode>(id);
    const uint64_t span = uint64_t{1} << (DescriptorNode::kFanOutBits * height);
    const size_t count = height == 0 ? stored.descriptors.size() : stored.children.size();
    for (size_t i = 0; i < std::min<size_t>(count, DescriptorNode::kFanOut); ++i) {
      const uint64_t at = base + i * span;
      if (at >= end || at + span <= first) continue;
      if (height > 0) {
        if (stored.children[i] != 0 && !node(stored.children[i], height - 1, at)) return false;
      } else if (stored.descriptors[i].missing != Unavailable::not_set) {
        if (!visit(static_cast<uint32_t>(at - first), stored.descriptors[i])) return false;
      }
    }
    return true;
  }
};

}  // namespace

std::vector<BlobId> Capture::Contents::decode_states(const Chunk& chunk, std::string_view payload) {
  const uint64_t count = chunk.keys.end - chunk.keys.first;
  require(count <= payload.size() && count <= kMaxBlockItems, "it lists fewer states than it counts");
  std::vector<BlobId> ids(count);
  BlobId previous = 0;
  for (BlobId& id : ids) id = previous += unzigzag(take_varint(payload));
  return ids;
}

Capture::Contents::Blobs Capture::Contents::decode_blobs(const Chunk& chunk, std::string_view payload) {
  Blobs blobs{std::string(payload), {0}};
  for (std::string_view rest = payload; !rest.empty();) {
    take_bytes(rest, 1);
    const uint64_t length = take_varint(rest);
    take_bytes(rest, length);
    blobs.offsets.push_back(static_cast<uint32_t>(payload.size() - rest.size()));
  }
  require(blobs.offsets.size() - 1 == chunk.keys.end - chunk.keys.first, "it miscounts its records");
  return blobs;
}

template <class T>
T Capture::blob(BlobId id) const {
  const std::vector<size_t> found = contents_->blobs.overlapping({id, id + 1});
  if (found.empty()) throw missing(*this, "state record", id);
  const Chunk& chunk = *contents_->blobs.all()[found.front()];
  const Contents::Blobs& blobs = contents_->blobs.get(found.front());
  const std::string_view bytes = std::string_view(blobs.bytes).substr(blobs.offsets[id - chunk.keys.first]);
  try {
    require(bytes.front() == kBlobKind<T>, "a reference leads to a record of another kind");
    return decode<T>(bytes.substr(1));
  } catch (const Malformed& fault) {
    throw contents_->file.damaged(chunk, fault.what());
  }
}

template Resource Capture::blob(BlobId) const;
template SetLayout Capture::blob(BlobId) const;
template GraphicsState Capture::blob(BlobId) const;
template Pass Capture::blob(BlobId) const;
template DescriptorNode Capture::blob(BlobId) const;

BlobId Capture::state_id(uint64_t work) const {
  const std::vector<size_t> found = contents_->states.overlapping({work, work + 1});
  if (found.empty()) throw missing(*this, "the state of work", work);
  return contents_->states.get(found.front())[work - contents_->states.all()[found.front()]->keys.first];
}

WorkState Capture::state(uint64_t work) const {
  const BlobId id = state_id(work);
  return id == 0 ? WorkState{.missing = Unavailable::not_applicable} : blob<WorkState>(id);
}

void Capture::for_each_descriptor(const BoundSet& set, const Binding& binding,
                                  const std::function<bool(uint32_t, const Descriptor&)>& visit) const {
  if (set.height > kMaxSetHeight) throw Error(fmt::format("{} is damaged: a descriptor set is too deep", path()));
  if (set.root == 0) return;
  DescriptorWalk{*this, binding.first, uint64_t{binding.first} + binding.count, visit}.node(set.root, set.height, 0);
}

Measured<std::string> Capture::shader(const Stage& stage) const {
  if (!stage.is_spirv) return Unavailable::no_spirv;
  const auto found = contents_->shaders.find(stage.shader);
  if (found == contents_->shaders.end())
    return totals().losses.shaders > 0 ? Unavailable::budget : Unavailable::untracked;
  return contents_->file.with_payload(*found->second, [&stage](std::string_view bytes) {
    require(content_id(bytes) == stage.shader, "a shader does not match its id");
    return std::string(bytes);
  });
}

std::optional<Readback> Capture::readback(uint64_t work) const {
  for (const size_t position : contents_->readbacks.overlapping({work, work + 1})) {
    const std::vector<Readback>& records = contents_->readbacks.get(position);
    const auto found = std::ranges::lower_bound(records, work, {}, &Readback::work);
    if (found != records.end() && found->work == work) return *found;
  }
  return std::nullopt;
}

void Capture::for_each_payload(ChunkKind kind, const Keys& keys,
                               const std::function<void(std::string_view)>& visit) const {
  for (const Chunk& chunk : contents_->file.chunks()) {
    if (chunk.kind != kind || chunk.keys.first >= keys.end || chunk.keys.end <= keys.first) continue;
    contents_->file.with_payload(chunk, visit);
  }
}

std::vector<Dump> Capture::dumps() const {
  std::vector<Dump> all;
  size_t allowance = kMaxDecodedBytes;
  for (const Chunk& chunk : contents_->file.chunks()) {
    if (chunk.kind != ChunkKind::dumps) continue;
    contents_->file.with_payload(chunk, [&](std::string_view payload) {
      for (const Dump& dump : decode<std::vector<Dump>>(payload, allowance)) {
        require(dump.work < totals().work_ids, "a dump belongs to no work");
        require(dump.missing != Unavailable::none || dump.size <= kMaxDumpBytes, "a dump is past the limit of 4 GiB");
        all.push_back(dump);
      }
    });
  }
  return all;
}

std::string Capture::dump_bytes(const Dump& dump) const {
  std::string bytes;
  for (const Chunk& chunk : contents_->file.chunks()) {
    if (chunk.kind != ChunkKind::dump_bytes || chunk.keys.first != dump.content) continue;
    contents_->file.with_payload(chunk, [&](std::string_view piece) {
      require(bytes.size() + piece.size() <= dump.size, "a dump is longer than its stated size");
      bytes += piece;
    });
  }
  if (bytes.size() != dump.size) throw missing(*this, "some of the dump of work", dump.work);
  return bytes;
}

std::vector<Message> Capture::messages() const {
  std::map<uint64_t, Message> latest;
  size_t kept_bytes = 0;
  for (const Chunk& chunk : contents_->file.chunks()) {
    if (chunk.kind != ChunkKind::messages) continue;
    contents_->file.with_payload(chunk, [&](std::string_view payload) {
      for (Message& message : decode<std::vector<Message>>(payload)) {
        require(!message.work || *message.work < totals().work_ids, "a message belongs to no work");
        require(!message.pipeline || *message.pipeline < pipelines().size(), "a pipeline is missing");
        Message& kept = latest[message.serial];
        kept_bytes -= std::min(kept_bytes, kept.id.size() + kept.text.size() + kept.raw.size());
        kept_bytes += message.id.size() + message.text.size() + message.raw.size();
        require(kept_bytes + latest.size() * sizeof message <= kMaxDecodedBytes, "messages take more than 256 MiB");
        kept = std::move(message);
      }
    });
  }
  std::vector<Message> all;
  all.reserve(latest.size());
  for (auto& entry : latest) {
    Message& message = all.emplace_back(std::move(entry.second));
    if (!division_) continue;
    message.frame =
        message.work ? division_->frame_of_work(*message.work) : division_->frame_of_captured(message.frame);
  }
  return all;
}

}  // namespace wr::trace
