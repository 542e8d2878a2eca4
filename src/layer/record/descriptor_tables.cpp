#include "layer/record/descriptor_tables.hpp"

namespace wr::layer {

void DescriptorTables::set_layout(uint64_t handle, std::shared_ptr<const SetLayout> layout) {
  if (layout) {
    layouts_[handle] = std::move(layout);
  } else {
    layouts_.erase(handle);
  }
}

DescriptorSet* DescriptorTables::find(uint64_t handle) const {
  const auto found = sets_.find(handle);
  return found == sets_.end() ? nullptr : found->second.set.get();
}

bool DescriptorTables::allocate(uint64_t handle, const DescriptorFact::Allocated& allocated) {
  free(handle);
  const auto layout = layouts_.find(allocated.layout);
  if (layout == layouts_.end() || !budget_.allows(Need::objects)) return false;
  sets_[handle] = {std::make_unique<DescriptorSet>(layout->second, allocated.variable_count, budget_), allocated.pool};
  pools_[allocated.pool].insert(handle);
  return true;
}

void DescriptorTables::free(uint64_t handle) {
  const auto found = sets_.find(handle);
  if (found == sets_.end()) return;
  pools_[found->second.pool].erase(handle);
  sets_.erase(found);
}

void DescriptorTables::empty_pool(uint64_t pool) {
  for (const uint64_t set : pools_[pool]) sets_.erase(set);
  pools_.erase(pool);
}

void DescriptorTables::copy(const DescriptorFact::Copied& copied, DescriptorSet& to) const {
  const trace::Binding* target = to.layout().find(copied.binding);
  if (target == nullptr) return;
  const DescriptorSet* from = find(copied.source);
  const trace::Binding* source = from == nullptr ? nullptr : from->layout().find(copied.source_binding);
  // Vulkan forbids the two ranges to overlap.
  for (uint32_t i = 0; i < std::min(in_descriptors(target->type, copied.count), to.descriptors()); ++i) {
    to.write(target->first + in_descriptors(target->type, copied.element) + i,
             source != nullptr ? from->at(source->first + in_descriptors(source->type, copied.source_element) + i)
                               : Descriptor{.missing = from == nullptr ? Unavailable::budget : Unavailable::not_set});
  }
}

bool DescriptorTables::apply(const DescriptorFact& fact) {
  using Kind = DescriptorFact::Kind;
  if (fact.kind == Kind::allocated) return !allocate(fact.handle, fact.body<DescriptorFact::Allocated>());
  if (fact.kind == Kind::freed) free(fact.handle);
  if (fact.kind == Kind::pool_emptied) empty_pool(fact.handle);
  DescriptorSet* const set = fact.kind <= Kind::copied ? find(fact.handle) : nullptr;
  if (set == nullptr) return false;

  const Unavailable before = set->absent();
  if (fact.kind == Kind::copied) {
    copy(fact.body<DescriptorFact::Copied>(), *set);
  } else {
    for_each_written(fact.body<PackedUpdate>(), set->layout(), resources_,
                     [set](uint32_t place, const Descriptor& descriptor) { set->write(place, descriptor); });
  }
  return set->absent() != before;
}

size_t DescriptorTables::lose(const event::DescriptorsLost& lost) {
  const size_t count = sets_.size();
  if (lost.lifetimes) {
    sets_.clear();
    pools_.clear();
  }
  for (const auto& [handle, entry] : sets_) entry.set->lose_contents();
  return count;
}

}  // namespace wr::layer
