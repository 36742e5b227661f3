#pragma once

#include "catalog/settings.h"

// The caps that ALTER ROLE and ALTER DATABASE set.
namespace colonnade::sql {

inline constexpr catalog::Setting kMemoryLimit{"memory_limit", catalog::SettingKind::kBytes, "0",
                                               "0", "1024TiB"};
inline constexpr catalog::Setting kMaxQueries{"max_queries", catalog::SettingKind::kCount, "0", "0",
                                              "1000000"};

}  // namespace colonnade::sql
