#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "sql/function/function.h"

namespace colonnade::sql {

// Makes the set of each row of arguments in turn.
class RowwiseExpansion : public Expansion {
 public:
  // Without `column_types` there is one column, of the call's result type.
  explicit RowwiseExpansion(const Call& call, std::vector<Type> column_types = {},
                            bool strict = true);

  Result<Piece> Next() final;

 protected:
  const Call& call() const { return call_; }

  virtual Status Open(size_t row) = 0;
  // Writes more of the open set from slot `at` on, and returns the slot after its last row. The
  // set is over unless it has filled the columns.
  virtual Result<size_t> Fill(std::vector<Vector>& columns, size_t at) = 0;

 private:
  const std::vector<Vector> arguments_;
  const Call call_;
  std::vector<Type> column_types_;
  const bool strict_;
  size_t row_ = 0;
  bool open_ = false;
};

// Gives the set of a row as an array. For several columns it holds their values row by row.
using ListMaker = Result<std::string> (*)(const Call& call, size_t row);

std::unique_ptr<Expansion> ExpandLists(const Call& call, ListMaker make,
                                       std::vector<Type> column_types = {}, bool strict = true);

template <ListMaker kMake>
std::unique_ptr<Expansion> SetOf(const Call& call) {
  return ExpandLists(call, kMake);
}

}  // namespace colonnade::sql
