#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "catalog/catalog.h"

namespace colonnade::catalog {

// The whole catalog as bytes. Equal catalogs give equal bytes. The file that holds them adds the
// checksum. Each of these takes time in proportion to the catalog, so keep it off the event loop.
std::string EncodeImage(const Catalog& catalog);
Result<Catalog> DecodeImage(std::string_view bytes);

// For comparing nodes at the same version.
uint64_t HashCatalog(const Catalog& catalog);

// Every record of an image as text, for people.
Result<std::string> DescribeImage(std::string_view bytes);

}  // namespace colonnade::catalog
