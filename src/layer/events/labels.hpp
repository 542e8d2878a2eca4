#pragma once

// Debug labels and generated scopes. Copies of a LabelStack share and own their labels, and may go to any thread.
// A ScopePath belongs to the thread that walks a command buffer.

#include <memory>
#include <string>
#include <vector>

#include "layer/events/matcher.hpp"

namespace wr::layer {

/// A label that outlives a command buffer: one on a queue, or one that a command buffer left open.
struct Label {
  std::string name;
  uint64_t serial = 0;
  uint64_t frame = 0;  ///< In which it was opened.
};

/// Copies share their labels, so each submission can keep the stack that it began with.
class LabelStack {
 public:
  /// Returns the oldest labels if the stack has grown so deep that they must have leaked.
  std::vector<Label> push(std::string_view name, uint64_t frame);
  /// False if it was empty.
  bool pop();
  /// From the outermost.
  std::vector<const Label*> labels() const;

 private:
  struct Node {
    Label label;
    std::shared_ptr<const Node> below;
    size_t depth;
  };

  void link(Label label);

  std::shared_ptr<const Node> top_;
};

/// Vulkan keeps the two apart, and a queue's labels enclose those of its command buffers.
struct OpenLabels {
  LabelStack queue;
  LabelStack commands;
};

/// The scope of work outside any label.
struct GeneratedScope {
  enum class Kind : uint8_t { inherited, compute, pass, trace, transfer };

  Kind kind = Kind::inherited;
  uint32_t number = 0;

  bool operator==(const GeneratedScope&) const = default;
  std::string name() const;
};

/// The labels around the next work, and the patterns that they match. It stops allocating once it has been this deep.
class ScopePath {
 public:
  struct Entry {
    size_t start = 0;  ///< Of its name in the path.
    size_t own_frame_length = 0;
    uint64_t serial = 0;
    uint64_t frame = 0;
    Matches matches;  ///< With those of the labels around it.
  };

  explicit ScopePath(const Matcher& matcher) : matcher_(matcher) {}

  void clear();
  void reset(const OpenLabels& labels, uint64_t frame);
  /// Returns whether it starts a frame.
  bool push(std::string_view name) { return push(name, {}, false); }
  /// False if there is no command buffer label to close.
  bool pop();

  const std::vector<Entry>& entries() const { return entries_; }
  std::string_view name(size_t index) const;
  /// Labels from earlier frames may turn out to have leaked, which would leave the generated scope.
  Matches matches(GeneratedScope generated);

 private:
  bool push(std::string_view name, Entry entry, bool from_earlier_frame);

  const Matcher& matcher_;
  std::vector<Entry> entries_;
  size_t queue_labels_ = 0;
  size_t too_deep_ = 0;
  std::string path_;
  std::string own_frame_path_;  ///< Without the labels from earlier frames.
  std::string name_;
  GeneratedScope generated_;
  Matches generated_matches_;
};

}  // namespace wr::layer
