#pragma once

#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

namespace ast {
struct AccessBody;
}

// The statements about roles and privileges.
class AccessParser : public DefinitionParser {
 public:
  using DefinitionParser::DefinitionParser;

 protected:
  // It is tried first, and takes no token unless the statement is one of these.
  const ast::AccessBody* OptionalAccess();
};

}  // namespace colonnade::sql
