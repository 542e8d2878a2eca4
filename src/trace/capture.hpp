#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/checkpoint.hpp"
#include "trace/definitions.hpp"
#include "trace/findings.hpp"
#include "trace/state.hpp"
#include "trace/work_block.hpp"

namespace wr::trace {

class FrameDivision;
enum class ChunkKind : uint32_t;
struct Keys;

/// As on a command line: `scope:PATTERN` or `pipeline:PATTERN`.
std::string to_string(const Selector& selector);

/// How a reader divided a capture into frames.
struct DivisionFacts {
  Selector boundary;
  uint64_t matches = 0;  ///< How often the scope opened or the pipeline ran.
  /// Submissions that begin as the open scope began. The capture can't show whether the scope opened again there.
  uint64_t possible_reopenings = 0;
};

/// An open capture. Opening reads the definitions and the totals; all else is read when asked for, in bounded memory.
/// Any call throws Error on a damaged file. Use one from one thread at a time.
class Capture {
 public:
  explicit Capture(const std::string& path);
  Capture(Capture&&) noexcept;
  Capture& operator=(Capture&&) noexcept;
  ~Capture();

  /// Whether these first bytes of a file are those of a capture.
  static bool has_magic(std::string_view bytes);

  /// The same file with other frames, numbered from 0, or nothing if the boundary matches no work. A frame begins at
  /// each call of a matching pipeline, or where a matching scope opens, once the frame before has run a shader.
  /// The first call of a pipeline lies in frame 0.
  /// Blocks, totals, host spans and messages all give the new frames; `settings` still says what the layer was asked.
  /// It reads all the work once, and shares the open file with this capture. Tools call analysis::open_capture.
  std::optional<Capture> divided_at(const Selector& boundary) const;
  /// Null if the frames are the layer's.
  const DivisionFacts* division() const;
  /// What ended a frame. A division ends its frames with Boundary::scope, which then reads `scope` or `pipeline`.
  std::string_view boundary_name(Boundary boundary) const;

  const std::string& path() const;
  uint64_t file_bytes() const;
  /// False if the file has no clean end: the program died, it is still running, or the file was cut.
  bool complete() const;
  /// What is missing from the file itself, such as a damaged tail or what a full disk refused.
  const std::vector<std::string>& warnings() const;

  const Program& program() const;
  const Settings& settings() const { return program().settings; }
  /// The mode that ran. `clock` and `auto` ran as `work` unless a device that had work uses its clock.
  TimingMode timing() const;
  const std::vector<Device>& devices() const;
  /// Those that were given work. Programs also create devices only to ask what they can do.
  std::vector<const Device*> used_devices() const;
  const std::vector<Queue>& queues() const;
  const std::vector<Pipeline>& pipelines() const;
  const std::vector<DeviceLoss>& device_losses() const;
  const Checkpoint& totals() const;
  /// Null unless this is a part of a longer run.
  const Saved* saved() const;

  size_t block_count() const;
  FrameRange block_frames(size_t index) const;
  /// Reuses the block's memory.
  void read_block(size_t index, WorkBlock& block) const;
  std::optional<size_t> block_of(uint64_t work) const;
  /// Visits, in order, the blocks that touch the frames. They may hold other frames too.
  void for_each_block(const FrameRange& frames, const std::function<void(const WorkBlock&)>& visit) const;
  /// Told the share of for_each_block that is done. It may throw, to cancel.
  void on_progress(std::function<void(double)> report);

  void for_each_host_span(const FrameRange& frames, const std::function<void(const HostSpan&)>& visit) const;

  /// The frame of something that happened on the host at that time, in what the layer counted as `captured_frame`.
  uint64_t frame_at(uint64_t host_ns, uint64_t captured_frame) const;

  /// Work with the same id has the same state.
  BlobId state_id(uint64_t work) const;
  /// Transfers and batches have none: `missing` is then `not_applicable`.
  WorkState state(uint64_t work) const;
  /// T is Resource, SetLayout, GraphicsState, Pass or DescriptorNode.
  template <class T>
  T blob(BlobId id) const;
  /// Visits the written elements of a binding in order, for as long as `visit` returns true.
  void for_each_descriptor(const BoundSet& set, const Binding& binding,
                           const std::function<bool(uint32_t element, const Descriptor&)>& visit) const;
  /// Exactly the bytes that the program supplied.
  Measured<std::string> shader(const Stage& stage) const;

  std::optional<Readback> readback(uint64_t work) const;
  std::vector<Dump> dumps() const;
  std::string dump_bytes(const Dump& dump) const;
  /// In order of first occurrence, with their final counts. Reports pass them through analysis::read_messages.
  std::vector<Message> messages() const;
  /// Visits, in the file's order, the payloads of the chunks whose keys overlap these. See trace/records.hpp.
  void for_each_payload(ChunkKind kind, const Keys& keys, const std::function<void(std::string_view)>& visit) const;

 private:
  struct Contents;
  explicit Capture(std::shared_ptr<Contents> contents);

  std::shared_ptr<Contents> contents_;
  std::unique_ptr<FrameDivision> division_;
};

}  // namespace wr::trace
