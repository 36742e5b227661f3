#include "sql/optimizer/optimizer.h"

namespace colonnade::sql::optimizer {

Status Optimize(Query&, const QueryContext&) { return Ok(); }

}  // namespace colonnade::sql::optimizer
