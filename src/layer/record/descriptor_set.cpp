#include "layer/record/descriptor_set.hpp"

#include <algorithm>

namespace wr::layer {
namespace {

constexpr uint32_t kBits = trace::DescriptorNode::kFanOutBits;
constexpr uint32_t kFanOut = trace::DescriptorNode::kFanOut;
constexpr uint64_t kSetOverhead = sizeof(SharedSet) + 96;  // With its entries in the handle map and its pool.

uint32_t digit(uint32_t place, uint32_t height) { return (place >> (kBits * height)) % kFanOut; }

bool same(const Descriptor& a, const Descriptor& b) {
  return a.resource == b.resource && a.offset == b.offset && a.range == b.range && a.missing == b.missing &&
         a.type == b.type && a.sampler == b.sampler && a.image_layout == b.image_layout;
}

}  // namespace

Descriptor SetSnapshot::at(uint32_t place) const {
  if (missing != Unavailable::none) return {.missing = missing};
  const DescriptorNode* node = place < descriptors ? root.get() : nullptr;
  for (uint32_t level = height; node != nullptr && level > 0; --level) node = node->children[digit(place, level)].get();
  return node == nullptr ? Descriptor{} : node->descriptors[digit(place, 0)];
}

DescriptorSet::DescriptorSet(const SetLayout& layout, uint32_t variable_count, Budget& budget)
    : now_{Unavailable::none, &layout, layout.descriptors}, charge_(budget, kSetOverhead) {
  if (layout.has_variable_count()) {
    const trace::Binding& last = layout.record.bindings.back();
    now_.descriptors = last.first + std::min(last.count, in_descriptors(last.type, variable_count));
  }
  while (uint64_t{1} << (kBits * (now_.height + 1)) < now_.descriptors) ++now_.height;
  for (const trace::Binding& binding : layout.record.bindings) {
    if (binding.type != VK_DESCRIPTOR_TYPE_SAMPLER || !layout.immutable_samplers.contains(binding.first)) continue;
    for (uint32_t i = 0; i < binding.count; ++i) write(binding.first + i, {Unavailable::none, binding.type});
  }
}

void DescriptorSet::write(uint32_t place, const Descriptor& descriptor) {
  if (dropped() || place >= now_.descriptors) return;
  const std::map<uint32_t, ObjectId>& immutable = layout().immutable_samplers;
  const auto found = immutable.find(place);
  if (found == immutable.end()) return store(place, descriptor);
  Descriptor with_sampler = descriptor;
  with_sampler.sampler = found->second;
  store(place, with_sampler);
}

void DescriptorSet::store(uint32_t place, const Descriptor& descriptor) {
  if (only_leaf_ != nullptr ? same(only_leaf_[place], descriptor) : same(now_.at(place), descriptor)) return;

  std::shared_ptr<DescriptorNode>* node = &root_;
  for (uint32_t level = now_.height;; --level) {
    if (!make_writable(*node, level)) return drop();
    if (level == 0) break;
    node = &(*node)->children[digit(place, level)];
  }
  (*node)->descriptors[digit(place, 0)] = descriptor;
  if (now_.root != root_) now_.root = root_;
  if (now_.height == 0) only_leaf_ = root_->descriptors.data();
}

void DescriptorSet::drop() {
  now_ = {Unavailable::budget, now_.layout};
  root_.reset();
  only_leaf_ = nullptr;
  charge_ = Charge(charge_.budget(), kSetOverhead);
}

bool DescriptorSet::make_writable(std::shared_ptr<DescriptorNode>& node, uint32_t height) {
  if (node && node->generation == generation_) return true;
  const size_t leaves = height == 0 ? std::min(now_.descriptors, kFanOut) : 0;
  const size_t children = height == 0 ? 0 : kFanOut;
  const size_t bytes = sizeof(DescriptorNode) + 48 + leaves * sizeof(Descriptor) + children * sizeof node;
  if (!node && !charge_.try_add(Need::details, bytes)) return false;
  auto fresh = std::make_shared<DescriptorNode>();
  fresh->generation = generation_;
  if (node) {
    fresh->descriptors = node->descriptors;
    fresh->children = node->children;
    copied_bytes_ += bytes;
  }
  fresh->descriptors.resize(leaves);
  fresh->children.resize(children);
  node = std::move(fresh);
  return true;
}

SetSnapshot DescriptorSet::snapshot(uint64_t& copied_bytes) {
  copied_bytes += std::exchange(copied_bytes_, 0);
  ++generation_;
  return now_;
}

}  // namespace wr::layer
