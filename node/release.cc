#include "node/release.h"

namespace colonnade::node {

constinit const std::string_view kRelease = "0.1.0";
constinit const uint32_t kFeatureLevel = 1;

}  // namespace colonnade::node
