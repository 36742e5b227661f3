#pragma once

#include <cstdint>
#include <string_view>

// Defined in an object of their own, which the upgrade test replaces to make a later release.
namespace colonnade::node {

extern const std::string_view kRelease;
// The newest edits and formats that this release understands.
extern const uint32_t kFeatureLevel;

}  // namespace colonnade::node
