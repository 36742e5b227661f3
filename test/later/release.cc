#include "node/release.h"

namespace colonnade::node {

constinit const std::string_view kRelease = "999.0.0";
constinit const uint32_t kFeatureLevel = 999;

}  // namespace colonnade::node
