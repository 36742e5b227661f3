#pragma once

#include <string_view>

#include "catalog/privileges.h"
#include "catalog/settings.h"

namespace colonnade::catalog {

// A setting's value as the role may see it. An address is all that anyone needs to post to it.
inline std::string_view ShownText(const Catalog& catalog, const Setting& setting,
                                  std::string_view role) {
  const Role* reader = FindRole(catalog.access, role);
  const bool hidden =
      setting.kind == SettingKind::kUrl && (reader == nullptr || !reader->superuser);
  return hidden ? "***" : SettingText(catalog, setting);
}

}  // namespace colonnade::catalog
