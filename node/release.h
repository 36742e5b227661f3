#pragma once

#include <string_view>

namespace colonnade::node {

inline constexpr std::string_view kRelease = "0.1.0";

}  // namespace colonnade::node
