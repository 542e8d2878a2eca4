#include "layer/record/descriptor_set.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

constexpr uint32_t kBits = trace::DescriptorNode::kFanOutBits;
constexpr uint32_t kFanOut = trace::DescriptorNode::kFanOut;
constexpr uint64_t kSetOverhead = sizeof(DescriptorSet) + 96;  // With its entries in the table and its pool.

uint32_t digit(uint32_t place, uint32_t height) { return (place >> (kBits * height)) % kFanOut; }

bool same(const Descriptor& a, const Descriptor& b) {
  return a.resource == b.resource && a.offset == b.offset && a.range == b.range && a.missing == b.missing &&
         a.type == b.type && a.sampler == b.sampler && a.image_layout == b.image_layout;
}

void forget_blobs(DescriptorNode* node) {
  if (node == nullptr) return;
  node->stored_at = 0;
  for (const auto& child : node->children) forget_blobs(child.get());
}

}  // namespace

DescriptorSet::DescriptorSet(std::shared_ptr<const SetLayout> layout, uint32_t variable_count, Budget& budget)
    : layout_(std::move(layout)), descriptors_(layout_->descriptors), charge_(Charge::lasting(budget, kSetOverhead)) {
  if (layout_->has_variable_count()) {
    const trace::Binding& last = layout_->record.bindings.back();
    descriptors_ = last.first + std::min(last.count, in_descriptors(last.type, variable_count));
  }
  while (uint64_t{1} << (kBits * (height_ + 1)) < descriptors_) ++height_;
  write_immutable_samplers();
}

void DescriptorSet::write_immutable_samplers() {
  for (const trace::Binding& binding : layout_->record.bindings) {
    if (binding.type != VK_DESCRIPTOR_TYPE_SAMPLER || !layout_->immutable_samplers.contains(binding.first)) continue;
    for (uint32_t i = 0; i < binding.count; ++i) write(binding.first + i, {Unavailable::none, binding.type});
  }
}

Descriptor DescriptorSet::at(uint32_t place) const {
  if (place >= descriptors_) return {};
  const DescriptorNode* node = root_.get();
  for (uint32_t level = height_; node != nullptr && level > 0; --level)
    node = node->children[digit(place, level)].get();
  return node == nullptr ? Descriptor{.missing = absent_} : node->descriptors[digit(place, 0)];
}

bool DescriptorSet::write(uint32_t place, const Descriptor& descriptor) {
  if (place >= descriptors_) return true;
  Descriptor whole = descriptor;
  if (const auto found = layout_->immutable_samplers.find(place); found != layout_->immutable_samplers.end())
    whole.sampler = found->second;
  if (same(at(place), whole)) return true;

  std::unique_ptr<DescriptorNode>* node = &root_;
  for (uint32_t level = height_;; --level) {
    if (!*node && !add_node(*node, level)) return false;
    (*node)->stored_at = 0;
    if (level == 0) break;
    node = &(*node)->children[digit(place, level)];
  }
  (*node)->descriptors[digit(place, 0)] = whole;
  return true;
}

bool DescriptorSet::add_node(std::unique_ptr<DescriptorNode>& node, uint32_t height) {
  const size_t leaves = height == 0 ? std::min(descriptors_, kFanOut) : 0;
  const size_t children = height == 0 ? 0 : kFanOut;
  if (!charge_.try_add(Need::objects,
                       sizeof(DescriptorNode) + 32 + leaves * sizeof(Descriptor) + children * sizeof node)) {
    if (std::exchange(absent_, Unavailable::budget) != Unavailable::budget) forget_blobs(root_.get());
    // One set that can never fit must not keep out all other objects.
    if (charge_.bytes() > charge_.budget().limit() / 3) {
      root_.reset();
      charge_.resize(kSetOverhead);
    }
    return false;
  }
  node = std::make_unique<DescriptorNode>();
  node->descriptors.resize(leaves, {.missing = absent_});
  node->children.resize(children);
  return true;
}

void DescriptorSet::lose_contents() {
  absent_ = Unavailable::budget;
  root_.reset();
  charge_.resize(kSetOverhead);
  write_immutable_samplers();
}

}  // namespace wr::layer
