#include "layer/events/labels.hpp"

#include <array>
#include <utility>

#include "layer/base/object_id.hpp"

namespace wr::layer {
namespace {

constexpr size_t kMaxStackDepth = trace::kMaxScopeDepth / 2;

}  // namespace

void LabelStack::link(Label label) {
  const size_t depth = top_ ? top_->depth + 1 : 1;
  top_ = std::make_shared<const Node>(Node{std::move(label), top_, depth});
}

std::vector<Label> LabelStack::push(std::string_view name, uint64_t frame) {
  std::vector<Label> leaked;
  if (top_ && top_->depth == kMaxStackDepth) {
    const LabelStack full = std::exchange(*this, {});
    for (const Label* label : full.labels()) {
      leaked.size() < kMaxStackDepth / 2 ? leaked.push_back(*label) : link(*label);
    }
  }
  link({std::string(name), new_object_id(), frame});
  return leaked;
}

bool LabelStack::pop() {
  if (!top_) return false;
  top_ = std::shared_ptr(top_->below);
  return true;
}

std::vector<const Label*> LabelStack::labels() const {
  std::vector<const Label*> all(top_ ? top_->depth : 0);
  for (const Node* node = top_.get(); node != nullptr; node = node->below.get()) all[node->depth - 1] = &node->label;
  return all;
}

std::string GeneratedScope::name() const {
  constexpr std::array kPrefixes{"", "auto:compute-", "auto:pass-", "auto:trace-", "auto:transfer-"};
  return kPrefixes[static_cast<size_t>(kind)] + std::to_string(number);
}

void ScopePath::clear() {
  entries_.clear();
  path_.clear();
  own_frame_path_.clear();
  queue_labels_ = too_deep_ = 0;
}

void ScopePath::reset(const OpenLabels& labels, uint64_t frame) {
  clear();
  for (const LabelStack* stack : {&labels.queue, &labels.commands}) {
    queue_labels_ = entries_.size();
    for (const Label* label : stack->labels()) {
      push(label->name, {.serial = label->serial, .frame = label->frame}, label->frame < frame);
    }
  }
}

bool ScopePath::push(std::string_view name, Entry entry, bool from_earlier_frame) {
  if (entries_.size() == trace::kMaxScopeDepth) {
    ++too_deep_;
    return false;
  }
  if (!entries_.empty()) path_ += '/';
  entry.start = path_.size();
  path_ += name;
  entry.own_frame_length = own_frame_path_.size();
  if (!from_earlier_frame) own_frame_path_.append(own_frame_path_.empty() ? "" : "/").append(name);
  if (matcher_.asks_for_scopes() || matcher_.has_frame_scope()) name_ = name;
  if (matcher_.asks_for_scopes()) {
    entry.matches = matcher_.scope(name_, path_);
    if (!from_earlier_frame && own_frame_path_ != path_)
      entry.matches = entry.matches | matcher_.scope(name_, own_frame_path_);
    if (!entries_.empty()) entry.matches = entry.matches | entries_.back().matches;
  }
  entries_.push_back(entry);
  return matcher_.starts_frame(name_, own_frame_path_);
}

bool ScopePath::pop() {
  if (too_deep_ > 0) {
    --too_deep_;
    return true;
  }
  if (entries_.size() == queue_labels_) return false;
  path_.resize(entries_.size() == 1 ? 0 : entries_.back().start - 1);
  own_frame_path_.resize(entries_.back().own_frame_length);
  entries_.pop_back();
  return true;
}

std::string_view ScopePath::name(size_t index) const {
  const size_t end = index + 1 < entries_.size() ? entries_[index + 1].start - 1 : path_.size();
  return std::string_view(path_).substr(entries_[index].start, end - entries_[index].start);
}

Matches ScopePath::matches(GeneratedScope generated) {
  if (!matcher_.asks_for_scopes()) return {};
  const Matches labelled = entries_.empty() ? Matches{} : entries_.back().matches;
  if (!own_frame_path_.empty() || generated.kind == GeneratedScope::Kind::inherited) return labelled;
  if (generated != generated_) {
    generated_ = generated;
    name_ = generated.name();
    generated_matches_ = matcher_.scope(name_, name_);
  }
  return labelled | generated_matches_;
}

}  // namespace wr::layer
