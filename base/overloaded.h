#pragma once

namespace colonnade {

// A set of lambdas as one visitor of a variant.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace colonnade
