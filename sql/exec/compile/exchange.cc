#include "sql/exec/compile/compiler.h"

namespace colonnade::sql::exec {

Result<Compiler::Stream> Compiler::Compile(const op::Receive&, Node) {
  return Error(sqlstate::kFeatureNotSupported, "this plan is a fragment of a query");
}

}  // namespace colonnade::sql::exec
