#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/check.h"

namespace colonnade {

// An ordered map that is copied in constant time: a B+ tree whose copies share their nodes. A
// change copies the nodes on its path, unless this map is their only owner. So a copy can be read
// on another thread, with no lock, while the original goes on changing.
template <typename Key, typename Mapped>
class PersistentMap {
  struct Node;
  using NodePtr = std::shared_ptr<Node>;

 public:
  using Entry = std::pair<Key, Mapped>;

  // Valid until the map changes.
  class Iterator {
   public:
    const Entry& operator*() const { return path_.back().first->entries[path_.back().second]; }
    const Entry* operator->() const { return &**this; }
    Iterator& operator++() {
      ++path_.back().second;
      Settle();
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    friend class PersistentMap;

    // Moves to the first entry at or after the current place.
    void Settle() {
      while (!path_.empty()) {
        const auto [node, place] = path_.back();
        if (place == node->size()) {
          path_.pop_back();
          if (!path_.empty()) ++path_.back().second;
        } else if (node->is_leaf()) {
          return;
        } else {
          path_.emplace_back(node->children[place].second.get(), 0);
        }
      }
    }

    std::vector<std::pair<const Node*, size_t>> path_;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // Null if absent. Valid until the map changes.
  const Mapped* Find(const Key& key) const {
    const Node* node = root_.get();
    if (node == nullptr) return nullptr;
    while (!node->is_leaf()) node = node->children[node->ChildFor(key)].second.get();
    const size_t place = node->PlaceOf(key);
    return node->Holds(place, key) ? &node->entries[place].second : nullptr;
  }
  bool contains(const Key& key) const { return Find(key) != nullptr; }
  const Mapped& at(const Key& key) const {
    const Mapped* mapped = Find(key);
    CHECK(mapped != nullptr);
    return *mapped;
  }

  Iterator begin() const {
    Iterator first;
    if (root_ != nullptr) first.path_.emplace_back(root_.get(), 0);
    first.Settle();
    return first;
  }
  Iterator end() const { return {}; }
  // The first entry whose key is not less than this one.
  Iterator LowerBound(const Key& key) const {
    Iterator found;
    for (const Node* node = root_.get(); node != nullptr;) {
      const size_t place = node->is_leaf() ? node->PlaceOf(key) : node->ChildFor(key);
      found.path_.emplace_back(node, place);
      node = node->is_leaf() ? nullptr : node->children[place].second.get();
    }
    found.Settle();
    return found;
  }

  void Set(Key key, Mapped mapped) {
    if (root_ == nullptr) root_ = std::make_shared<Node>();
    if (NodePtr right = Insert(root_, Entry(std::move(key), std::move(mapped)))) {
      NodePtr left = std::exchange(root_, std::make_shared<Node>());
      root_->children = {{left->first_key(), left}, {right->first_key(), right}};
    }
  }

  void Erase(Key key) {
    if (!contains(key)) return;
    Remove(root_, key);
    --size_;
    while (root_->children.size() == 1) root_ = NodePtr(root_->children[0].second);
  }

 private:
  static constexpr size_t kFanOut = 16;

  // Nodes are dropped when empty and never merged, so the depth follows the largest size reached.
  struct Node {
    bool is_leaf() const { return children.empty(); }
    size_t size() const { return entries.size() + children.size(); }
    const Key& first_key() const { return is_leaf() ? entries[0].first : children[0].first; }
    size_t PlaceOf(const Key& key) const {
      return std::ranges::lower_bound(entries, key, std::less(), &Entry::first) - entries.begin();
    }
    bool Holds(size_t place, const Key& key) const {
      return place < entries.size() && !(key < entries[place].first);
    }
    size_t ChildFor(const Key& key) const {
      const auto after = std::upper_bound(
          children.begin() + 1, children.end(), key,
          [](const Key& sought, const auto& child) { return sought < child.first; });
      return after - children.begin() - 1;
    }

    std::vector<Entry> entries;
    std::vector<std::pair<Key, NodePtr>> children;  // Each key but the first is a lower bound.
  };

  static Node& Own(NodePtr& node) {
    // Copying the pointer is an acquire, which orders this change after another thread's last read.
    if (NodePtr(node).use_count() > 2) node = std::make_shared<Node>(*node);
    return *node;
  }

  template <typename Item>
  static void MoveUpperHalf(std::vector<Item>& from, std::vector<Item>& to) {
    const auto middle = from.begin() + from.size() / 2;
    to.assign(std::make_move_iterator(middle), std::make_move_iterator(from.end()));
    from.erase(middle, from.end());
  }

  // Returns the new right sibling if the node had to split.
  NodePtr Insert(NodePtr& shared, Entry&& entry) {
    Node& node = Own(shared);
    if (node.is_leaf()) {
      const size_t place = node.PlaceOf(entry.first);
      if (node.Holds(place, entry.first)) {
        node.entries[place] = std::move(entry);
      } else {
        node.entries.insert(node.entries.begin() + place, std::move(entry));
        ++size_;
      }
    } else {
      const size_t place = node.ChildFor(entry.first);
      if (NodePtr right = Insert(node.children[place].second, std::move(entry))) {
        node.children.emplace(node.children.begin() + place + 1, right->first_key(), right);
      }
    }
    if (node.size() <= kFanOut) return nullptr;
    NodePtr right = std::make_shared<Node>();
    MoveUpperHalf(node.entries, right->entries);
    MoveUpperHalf(node.children, right->children);
    return right;
  }

  static void Remove(NodePtr& shared, const Key& key) {
    Node& node = Own(shared);
    if (node.is_leaf()) {
      node.entries.erase(node.entries.begin() + node.PlaceOf(key));
      return;
    }
    const auto child = node.children.begin() + node.ChildFor(key);
    Remove(child->second, key);
    if (child->second->size() == 0) node.children.erase(child);
  }

  NodePtr root_;
  size_t size_ = 0;
};

}  // namespace colonnade
