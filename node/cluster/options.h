#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace colonnade::node {

// What the flags say about a node. Addresses are "host:port".
struct NodeOptions {
  std::string address;             // Where its peers reach it.
  std::vector<std::string> peers;  // The founders, itself among them. Empty for a cluster of one.
  std::vector<std::string> join;   // Members to ask, instead of founding a cluster.
  bool observer = false;
  std::string zone;
  std::vector<std::string> tags;
  size_t memory_limit = size_t{1} << 30;
};

}  // namespace colonnade::node
