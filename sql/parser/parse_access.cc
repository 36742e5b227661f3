#include "sql/parser/access_parser.h"

namespace colonnade::sql {

const ast::AccessBody* AccessParser::OptionalAccess() {
  RefuseAny({"GRANT", "REASSIGN", "REVOKE"});
  return nullptr;
}

}  // namespace colonnade::sql
